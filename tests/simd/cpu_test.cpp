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
  std::vector<std::uint64_t> input = generator(1).words(2 * count);
  input[count + 2] = input[2];
  std::vector<std::uint64_t> expected;
  on_every_simd_path([&] {
    std::vector<std::uint64_t> found(3 * count);
    std::vector<std::uint32_t> halves(count);
    detail::simd::dispatch(
        [in = input.data(), out = found.data(), low = halves.data()](auto widest) INKLING_INLINE_LAMBDA {
          detail::simd::for_each_register(
              widest, count, [=]<detail::simd::instruction_set Isa>(Isa, std::size_t index) INKLING_INLINE_LAMBDA {
                const typename Isa::words left = Isa::load(in + index);
                const typename Isa::words right = Isa::load(in + count + index);
                const typename Isa::words shift = right & std::uint64_t{63};
                Isa::store(out + index,
                           ((left * right + (left << 7)) ^ (left >> shift)) - ((left << shift) | (right >> 9)));
                Isa::store(out + count + index, Isa::multiply_halves(left, right));
                Isa::store_low_halves(low + index, left);
                for (std::size_t lane = 0; lane < Isa::lanes; ++lane) {
                  out[2 * count + index + lane] =
                      (Isa::less(left, right) >> lane & 1) + 2 * (Isa::equal(left, right) >> lane & 1);
                }
              });
        });
    found.insert(found.end(), halves.begin(), halves.end());
    expected = expected.empty() ? found : expected;
    INFO(simd::active());
    CHECK((found == expected));
    CHECK(found[2 * count + 2] == 2);
  });
}

}  // namespace inkling::test
