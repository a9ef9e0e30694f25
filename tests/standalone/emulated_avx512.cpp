// Runs the AVX-512 path on a CPU that has only AVX2: SIMDe supplies its intrinsics in software.
// needs: simde/x86/avx512.h
// flags: -mavx2 -Wno-psabi -O0

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

// SIMDe 0.7 lacks these forms. The library always has every lane of a mask on.
// NOLINTBEGIN(readability-identifier-naming)
#undef _mm256_testn_epi32_mask
#undef _mm512_cmplt_epu64_mask
#undef _mm512_maskz_sllv_epi32
#undef _mm512_maskz_sllv_epi64
#undef _mm512_maskz_srlv_epi64
#define _mm512_maskz_sllv_epi32(mask, value, bits) simde_mm512_sllv_epi32(value, bits)
#define _mm512_maskz_sllv_epi64(mask, value, bits) simde_mm512_sllv_epi64(value, bits)
#define _mm512_maskz_srlv_epi64(mask, value, bits) simde_mm512_srlv_epi64(value, bits)
#define _mm256_testn_epi32_mask(left, right) static_cast<__mmask8>(~simde_mm256_test_epi32_mask(left, right))
#define _mm512_cmplt_epu64_mask(left, right) static_cast<__mmask8>(~simde_mm512_cmpge_epu64_mask(left, right))
// NOLINTEND(readability-identifier-naming)

#define INKLING_EMULATED_AVX512
#include <inkling/inkling.hpp>
#include <iostream>

#include "support/generator.hpp"

namespace {

using inkling::detail::simd::current_path;
using inkling::detail::simd::path;

template <inkling::serializable S, std::ranges::input_range Range>
void record(S&& sketch, const Range& items, std::vector<std::byte>& out) {
  if constexpr (inkling::mergeable<S>) {
    S other = sketch;
    sketch.insert_range(std::span(items).first(items.size() / 2));
    other.insert_range(std::span(items).last(items.size() / 4));
    sketch.merge(other);
  }
  inkling::detail::byte_writer writer(out);
  writer.bytes(serialize(sketch));
  if constexpr (inkling::membership_filter<S>) {
    std::vector<std::uint8_t> answers(items.size());
    sketch.may_contain_each(items, answers);
    writer.array<std::uint8_t>(answers);
  } else if constexpr (inkling::cardinality_sketch<S>) {
    writer.fixed(sketch.estimate().value);
  }
}

std::vector<std::byte> results_on(path chosen) {
  using namespace inkling;
  using key = std::uint64_t;
  current_path() = chosen;
  const std::vector<key> keys = test::generator(1).words(20'011);
  const std::vector<double> values(keys.begin(), keys.end());
  const std::span<const key> few(keys.data(), 3001);
  std::vector<std::byte> out;
  record(bloom_filter<key>({.capacity = 20'000}), keys, out);
  record(blocked_bloom_filter<key>({.capacity = 20'000}), keys, out);
  record(cuckoo_filter<key>({.capacity = 20'000}), keys, out);
  record(aleph_filter<key>({.initial_capacity = 256}), keys, out);
  record(binary_fuse8<key>(few), keys, out);
  record(ribbon_filter<key>(few), keys, out);
  record(hyperloglog<key>({.precision = 8}), keys, out);
  record(exaloglog<key>({.precision = 8}), keys, out);
  record(theta_sketch<key>({.k = 256}), keys, out);
  record(count_min<key>(), keys, out);
  record(top_k<key>(), keys, out);
  record(minhash<key>(), keys, out);
  record(ddsketch<>(), values, out);
  record(kll<>(), values, out);
  record(tdigest<>(), values, out);
  record(riblt_encoder<key>(few).next(100), keys, out);
  return out;
}

}  // namespace

int main() {
  if (inkling::detail::simd::detected_path() < path::avx2) {
    return 77;
  }
  const bool same = results_on(path::avx512) == results_on(path::scalar);
  std::cout << (same ? "the same bytes on both paths\n" : "the paths differ\n");
  return same ? 0 : 1;
}
