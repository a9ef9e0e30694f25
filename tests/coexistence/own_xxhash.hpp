#pragma once

#if defined(WAY_STATIC) || defined(WAY_IMPLEMENTATION)
#define XXH_STATIC_LINKING_ONLY
#endif
#ifdef WAY_IMPLEMENTATION
#define XXH_IMPLEMENTATION
#endif
#ifdef WAY_INLINE
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

inline constexpr char test_input[2000] = "long enough for xxHash's vector code";

/// Its mangled name holds xxHash's name for the state, so it links only if both files have the same one.
void feed(XXH3_state_t* state);
