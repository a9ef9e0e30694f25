#pragma once

#include <cstddef>
#include <cstdlib>
#include <vector>

#include "fuzz/frame_harness.hpp"

namespace inkling::test {

inline void require(bool condition) {
  if (!condition) {
    std::abort();
  }
}

/// For a type that `subject` cannot drive: the input as the payload of an `S`, and as a frame with its checksum
/// repaired.
template <serializable S>
std::vector<std::vector<std::byte>> sealed_frames(frame_bytes input) {
  std::vector<std::vector<std::byte>> frames = {wrap_payload(detail::header_of<S>({}), input)};
  if (input.size() >= detail::checksum_bytes) {
    detail::seal(frames.emplace_back(input.begin(), input.end()));
  }
  return frames;
}

}  // namespace inkling::test
