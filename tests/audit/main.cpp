// audit [--quick | --smoke] [NAME...] prints one tab-separated row a check, and fails if a promise is broken. A NAME is
// that of a structure, or of a file of this folder.

#include <algorithm>
#include <filesystem>
#include <inkling/core/detail/key_hashing.hpp>
#include <inkling/core/detail/text.hpp>
#include <iostream>
#include <map>
#include <set>

#include "audit/audit.hpp"

namespace inkling::audit {
namespace {

struct entry {
  void (*run)(report&);
  std::string file;
};

std::map<std::string_view, entry>& audits() {
  static std::map<std::string_view, entry> all;
  return all;
}

bool smoke = false;

struct identity {
  std::uint64_t operator()(std::uint64_t key) const noexcept { return key; }
};

template <class Key, hasher<Key> Hash>
struct bare_hashing : detail::key_hashing<Key, Hash> {
  explicit bare_hashing(Hash hash) : detail::key_hashing<Key, Hash>(hash) {}
};

/// Moves bit i of a 32-bit number to bit 2i.
std::uint64_t spread_bits(std::uint64_t word) noexcept {
  word = (word | word << 16) & 0x0000FFFF0000FFFF;
  word = (word | word << 8) & 0x00FF00FF00FF00FF;
  word = (word | word << 4) & 0x0F0F0F0F0F0F0F0F;
  word = (word | word << 2) & 0x3333333333333333;
  return (word | word << 1) & 0x5555555555555555;
}

}  // namespace

registration::registration(const char* structure, void (*run)(report&), std::source_location where) noexcept {
  audits()[structure] = {run, std::filesystem::path(where.file_name()).filename().string()};
}

std::uint64_t report::many_seeds() noexcept { return smoke ? 100 : 2500; }

std::string_view name_of(key_family keys) {
  constexpr std::string_view names[] = {"random",        "sequential",  "multiples of 2^32",
                                        "one bit apart", "long prefix", "identity hasher"};
  return names[static_cast<std::size_t>(keys)];
}

std::vector<hashed> hashes(key_family keys, std::uint64_t seed, std::uint64_t first, std::size_t count) {
  const bare_hashing<std::uint64_t, default_hasher> words(default_hasher{seed});
  const bare_hashing<std::string, default_hasher> strings(default_hasher{seed});
  const bare_hashing<std::uint64_t, identity> unseeded(identity{});
  const std::uint64_t base = test::generator(seed)();
  std::string url = "https://example.com/a/rather/long/path/that/every/key/shares?id=0000000000";

  std::vector<hashed> result(count);
  for (std::uint64_t number = first; number < first + count; ++number) {
    hashed& hash = result[detail::to_size(number - first)];
    switch (keys) {
      case key_family::random:
        hash = words.hash_of(test::generator(base + number)());
        break;
      case key_family::sequential:
        hash = words.hash_of(number);
        break;
      case key_family::multiples_of_2_32:
        hash = words.hash_of(number << 32);
        break;
      case key_family::one_bit_apart:  // a Gray code, in every other bit of a random word
        hash = words.hash_of(base ^ spread_bits(number ^ number >> 1));
        break;
      case key_family::long_prefix:
        for (std::uint64_t rest = number, digit = 1; digit <= 10; rest /= 10, ++digit) {
          url[url.size() - detail::to_size(digit)] = static_cast<char>('0' + rest % 10);
        }
        hash = strings.hash_of(url);
        break;
      case key_family::identity_hasher:
        hash = unseeded.hash_of((seed << 32) + number);
        break;
    }
  }
  return result;
}

double binomial_tolerance(double chance, double trials) {
  constexpr double log_odds = 15.1;  // of a normal variable passing 5 standard errors
  const double variance = trials * chance * (1 - chance);
  return (log_odds / 3 + std::sqrt(log_odds * log_odds / 9 + 2 * log_odds * variance)) / trials;
}

void report::at_most(const point& where, double measured, double promised, double tolerance) {
  record(where, "<=", measured, promised, tolerance, measured <= promised + tolerance);
}

void report::at_least(const point& where, double measured, double promised, double tolerance) {
  record(where, ">=", measured, promised, tolerance, measured >= promised - tolerance);
}

void report::close_to(const point& where, double measured, double promised, double tolerance) {
  record(where, "==", measured, promised, tolerance, std::abs(measured - promised) <= tolerance);
}

void report::record(const point& where, std::string_view relation, double measured, double promised, double tolerance,
                    bool holds) {
  using detail::rounded;
  ++checks_;
  broken_ += holds ? 0U : 1U;
  const std::string row =
      detail::concat({structure_, "\t", where.variant, "\t", where.metric, "\t", where.keys, "\t",
                      rounded{where.size, 10}, "\t", rounded{measured, 5}, "\t", relation, "\t", rounded{promised, 5},
                      "\t", rounded{tolerance}, holds ? "\tok\n" : "\tBROKEN\n"});
  std::cout << row;
  if (!holds) {
    std::cerr << row;
  }
}

}  // namespace inkling::audit

int main(int argc, char** argv) {
  std::set<std::string_view> wanted(argv + 1, argv + argc);
  inkling::audit::smoke = wanted.erase("--smoke") != 0;
  const bool quick = wanted.erase("--quick") != 0 || inkling::audit::smoke;
  for (const std::string_view name : wanted) {
    const auto is_named = [name](const auto& audit) { return audit.first == name || audit.second.file == name; };
    if (std::ranges::none_of(inkling::audit::audits(), is_named)) {
      std::cerr << "audit: no structure is named " << name << '\n';
      return 2;
    }
  }

  std::size_t broken = 0;
  std::cout << "structure\tvariant\tmetric\tkeys\tsize\tmeasured\trelation\tpromised\ttolerance\tverdict\n";
  for (const auto& [name, audit] : inkling::audit::audits()) {
    if (wanted.empty() || wanted.contains(name) || wanted.contains(audit.file)) {
      inkling::audit::report out(name, quick);
      audit.run(out);
      std::cerr << name << ": " << out.checks() << " checks over " << out.seeds() << " seeds, " << out.broken()
                << " broken\n";
      broken += out.broken();
    }
  }
  return broken == 0 ? 0 : 1;
}
