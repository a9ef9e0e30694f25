#include <cstdint>
#include <inkling/simd/dispatch.hpp>
#include <vector>

#include "support/catch.hpp"
#include "support/simd_paths.hpp"

namespace inkling::test {

TEST_CASE("wide paths need both the processor and the operating system") {
  using detail::simd::path;
  using detail::simd::widest_path;
  constexpr std::uint32_t all = UINT32_MAX;
  CHECK(widest_path({all, all, all, 0xE7}) == path::avx512);
  CHECK(widest_path({all, all, all, 0x07}) == path::avx2);
  CHECK(widest_path({all, all, all, 0x03}) == path::scalar);
  CHECK(widest_path({all, all & ~(1U << 17), all, 0xE7}) == path::avx2);    // no AVX512DQ
  CHECK(widest_path({all, all & ~(1U << 8), all, 0xE7}) == path::scalar);   // no BMI2
  CHECK(widest_path({all & ~(1U << 27), all, all, 0xE7}) == path::scalar);  // no OSXSAVE
}

TEST_CASE("INKLING_SIMD lowers the path and never raises it") {
  using detail::simd::capped_path;
  using detail::simd::path;
  CHECK(capped_path(path::avx512, "avx2") == path::avx2);
  CHECK(capped_path(path::avx2, "avx512") == path::avx2);
  CHECK(capped_path(path::avx2, "neon") == path::scalar);
  CHECK(capped_path(path::neon, "scalar") == path::scalar);
  CHECK(capped_path(path::neon, "") == path::neon);
}

TEST_CASE("every instruction set computes what the scalar one defines") {
  static constexpr std::size_t count = 67;
  static constexpr std::uint64_t places = 4'000'000'007;
  std::vector<std::uint64_t> input = generator(1).words(2 * count);
  input[count + 2] = input[2];
  std::vector<std::uint64_t> expected;
  on_every_simd_path([&] {
    std::vector<std::uint64_t> found(4 * count);
    detail::simd::dispatch([in = input.data(), out = found.data()](auto widest) INKLING_INLINE_LAMBDA {
      detail::simd::for_each_register(
          widest, count, [=]<detail::simd::instruction_set Isa>(Isa, std::size_t index) INKLING_INLINE_LAMBDA {
            const typename Isa::words left = Isa::load(in + index);
            const typename Isa::words right = Isa::load(in + count + index);
            const typename Isa::words shift = right & std::uint64_t{63};
            Isa::store(out + index,
                       ((left * right + (left << 7)) ^ (left >> shift)) - ((left << shift) | (right >> 9)));
            Isa::store(out + count + index, Isa::multiply_halves(left, right));
            for (std::size_t lane = 0; lane < Isa::lanes; ++lane) {
              out[2 * count + index + lane] =
                  (Isa::less(left, right) >> lane & 1) + 2 * (Isa::equal(left, right) >> lane & 1);
            }
            Isa::store(out + 3 * count + index, detail::simd::scale<Isa>(left, places));
          });
    });
    expected = expected.empty() ? found : expected;
    INFO(simd::active());
    CHECK(found == expected);
    CHECK(found[2 * count + 2] == 2);
    CHECK(found[3 * count] == detail::multiply_high(input[0], places));
  });
}

namespace {

/// Whether lanes are gathered, compressed under every mask, and split in halves as `scalar` says.
template <detail::simd::instruction_set Isa>
INKLING_INLINE bool moves_lanes_rightly(Isa /*unused*/) {
  constexpr std::uint64_t lanes[] = {~0ULL, ~1ULL, ~2ULL, ~3ULL, ~4ULL, ~5ULL, ~6ULL, ~7ULL};
  const typename Isa::words gathered = Isa::gather([&](std::size_t lane) { return lanes[lane]; });
  bool same = true;
  for (unsigned kept = 0; kept < 1U << Isa::lanes; ++kept) {
    std::uint64_t packed[Isa::lanes];
    Isa::store(packed, Isa::compress(gathered, kept));
    for (std::size_t lane = 0, next = 0; lane < Isa::lanes; ++lane) {
      same = same && ((kept >> lane & 1) == 0 || packed[next++] == lanes[lane]);
    }
  }
  std::uint32_t bits[2 * Isa::lanes];
  Isa::store(bits, Isa::bit_in_halves(
                       Isa::gather_halves([](std::size_t half) { return static_cast<std::uint32_t>(31 - half); })));
  for (std::size_t half = 0; half < 2 * Isa::lanes; ++half) {
    same = same && bits[half] == 0x80000000U >> half;
  }
  return same;
}

}  // namespace

TEST_CASE("wide instruction sets move lanes as the scalar one defines") {
  CHECK(moves_lanes_rightly(detail::simd::scalar{}));
  on_every_simd_path([] {
    const std::size_t right = detail::simd::dispatch_wide(
        [](auto isa) INKLING_INLINE_LAMBDA { return std::size_t{moves_lanes_rightly(isa)}; });
    INFO(simd::active());
    CHECK((right == 1) == (detail::simd::current_path() >= detail::simd::path::avx2));
  });
}

}  // namespace inkling::test
