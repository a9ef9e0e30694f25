// A program that uses xxHash itself. OURS is the header of inkling's to include, first if OURS_FIRST is defined.
// The program chooses its way to use xxHash just before xxhash.h, as real ones do.

#ifndef OURS
#define OURS "inkling/core/detail/xxhash.hpp"
#endif

#ifdef OURS_FIRST
#include OURS
#endif

#include "own_xxhash.hpp"

#ifndef OURS_FIRST
#include OURS
#endif

int main() {
  XXH3_state_t* state = XXH3_createState();
  XXH3_64bits_reset(state);
  feed(state);
  const XXH64_hash_t theirs = XXH3_64bits_digest(state);
  XXH3_freeState(state);

  const auto bytes = std::as_bytes(std::span(test_input));
  inkling::detail::xxh3_stream stream;
  stream.add(bytes);
  const bool agree = inkling::detail::xxh3(bytes, 0) == theirs && stream.digest() == theirs &&
                     inkling::detail::xxh64(bytes) == XXH64(test_input, sizeof test_input, 0);
  return agree ? 0 : 1;
}
