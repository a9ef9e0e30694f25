#include <cstdint>
#include <inkling/core/error.hpp>
#include <string>

#include "support/catch.hpp"

namespace inkling::test {

TEST_CASE("a message joins text and numbers", "[core]") {
  CHECK(detail::concat({}).empty());
  CHECK(detail::concat({"a", std::string_view(), std::string("b"), 0, -7, 0.25, detail::rounded{1234.0}}) ==
        "ab0-70.251.23e+03");
  CHECK(detail::concat({INT64_MIN, " ", UINT64_MAX}) == "-9223372036854775808 18446744073709551615");
}

TEST_CASE("a message is cut to the room that it has", "[core]") {
  const std::string whole = "rate 12345!";
  for (std::size_t room = 0; room <= whole.size(); ++room) {
    std::string out(whole.size() + 1, '#');
    CHECK(detail::join({"rate ", 12345, "!"}, out.data(), room) == whole.size());
    CHECK(out == whole.substr(0, room) + std::string(out.size() - room, '#'));
  }
  const auto refuse = [] { detail::fail(errc::format, {std::string(5000, 'x'), 1}); };
  CHECK(fails_with(errc::format, refuse, std::string(1023, 'x')));
  CHECK(!fails_with(errc::format, refuse, std::string(1024, 'x')));
}

}  // namespace inkling::test
