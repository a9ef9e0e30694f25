// The part of that program which knows nothing of inkling.

#undef WAY_IMPLEMENTATION  // the other file has it
#include "own_xxhash.hpp"

void feed(XXH3_state_t* state) { XXH3_64bits_update(state, test_input, sizeof test_input); }
