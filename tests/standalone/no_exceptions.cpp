// Without exceptions or RTTI, every structure works, the try_ calls return errors, and other errors print and abort.
// flags: -fno-exceptions -fno-rtti -O0
// expect: all loaded.*inkling: precision is 99

#include <cstdio>
#include <inkling/inkling.hpp>

namespace {

template <inkling::serializable S>
bool survives_saving(S& sketch) {
  if constexpr (requires { sketch.insert(1); }) {
    sketch.insert(1);
  }
  std::vector<std::byte> frame = inkling::serialize(sketch);
  const bool loads = *inkling::try_deserialize<S>(frame) == sketch;
  frame.back() ^= std::byte{1};
  return loads && inkling::try_deserialize<S>(frame).error().code() == inkling::errc::format;
}

template <inkling::serializable... S>
bool all_survive_saving(S&&... sketches) {
  return (survives_saving(sketches) && ...);
}

}  // namespace

int main() {
  using namespace inkling;
  const std::vector<int> keys = {1, 2, 3};
  concurrent shared(bloom_filter<int>({.capacity = 9}));
  shared.insert_range(keys);
  cuckoo_filter<int> full({.capacity = 1});
  while (full.try_insert(1)) {
  }
  const bool loaded = all_survive_saving(
      shared.take(), blocked_bloom_filter<int>({.capacity = 9}), cuckoo_filter<int>({.capacity = 9}),
      scalable_bloom_filter<int>({.initial_capacity = 9}), counting_bloom_filter<int>({.capacity = 9}),
      aleph_filter<int>({.initial_capacity = 9}), binary_fuse8<int>(keys), ribbon_filter<int>(keys),
      windowed(hyperloglog<int>(), {.buckets = 2}), theta_sketch<int>(), count_min<int>(), top_k<int>(), ddsketch<>(),
      kll<>(), tdigest<>(), minhash<int>(), riblt_encoder<int>(keys).next(4));
  if (loaded && !try_view<bloom_filter<int>>(std::string_view("not a frame"))) {
    std::fputs("all loaded\n", stderr);
  }
  return hyperloglog<int>({.precision = 99}).empty() ? 0 : 1;
}
