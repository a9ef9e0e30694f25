#include <inkling/membership/blocked_bloom_filter.hpp>
#include <string>

int main() {
  inkling::blocked_bloom_filter<std::string> seen({.capacity = 100});
  seen.insert("alice");
  return seen.may_contain("alice") ? 0 : 1;
}
