#include <array>
#include <cstdlib>
#include <inkling/adaptors/any_filter_view.hpp>
#include <numeric>
#include <vector>

// The views that no checksum guards: bare ones, and any_filter_view when it is told to skip it.

namespace inkling::test { namespace {

template <membership_filter View>
void exercise_view(const result<View>& opened) {
  if (!opened) {
    return;
  }
  // The least and the greatest hash reach the two ends of a table.
  std::array<hashed, 40> ends{};
  ends.back().value = UINT64_MAX;
  std::array<std::uint64_t, ends.size()> keys{};
  std::iota(keys.begin(), keys.end(), std::uint64_t{1});
  const auto ask = [&opened](const auto& range) {
    std::array<bool, 40> answers{};
    opened->may_contain_each(range, answers);
    for (std::size_t index = 0; index < range.size(); ++index) {
      if (opened->may_contain(range[index]) != answers[index]) {
        std::abort();
      }
    }
  };
  ask(ends);
  ask(keys);
  static_cast<void>(opened->empty());
  if (!(opened->false_positive_rate() >= 0)) {
    std::abort();
  }
}

/// The last byte is repaired, so that changes reach the filter's own checks.
template <viewable S>
void fuzz_bare(std::vector<std::byte>& bytes) {
  if (!bytes.empty()) {
    bytes.back() = std::byte{detail::bare_tag<S>};
  }
  const result<bare_view<S>> opened = try_bare_view<S>(bytes);
  if (!opened && opened.error().code() != errc::format) {
    std::abort();
  }
  exercise_view(opened);
}

template <viewable... S>
void fuzz_views(std::span<const std::byte> input) {
  static_cast<void>(try_inspect(input, {.verify_payload = false}));
  exercise_view(try_any_filter_view<std::uint64_t>(input, {.verify_payload = false}));
  std::vector<std::byte> bytes(input.begin(), input.end());
  (fuzz_bare<S>(bytes), ...);
}

}}  // namespace inkling::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inkling;
  using key = std::uint64_t;
  test::fuzz_views<bloom_filter<key>, blocked_bloom_filter<key>, counting_bloom_filter<key>, cuckoo_filter<key>,
                   binary_fuse8<key>, binary_fuse16<key>, xor8<key>, xor16<key>, ribbon_filter<key>>(
      std::as_bytes(std::span(data, size)));
  return 0;
}
