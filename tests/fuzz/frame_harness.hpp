#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <vector>

#include "support/frames.hpp"
#include "support/subject_of.hpp"

namespace inkling::test {

inline void abort_on(const std::string& problem) {
  if (!problem.empty()) {
    std::fprintf(stderr, "%s\n", problem.c_str());
    std::abort();
  }
}

template <serializable S>
void fuzz_frame(frame_bytes frame) {
  const std::vector<item> ids = item_run(1, 24);
  const std::optional<answers> viewed = subject_of<S>::from_view(frame, false, ids);
  if (const loaded sketch = subject_of<S>::from_frame(frame, std::pmr::get_default_resource()); sketch.value) {
    const bool view_agrees = !viewable<S> || (viewed && viewed->present == sketch.value->ask(ids).present);
    abort_on(view_agrees ? exercise(*sketch.value) : "the view disagrees with the filter");
  }
}

/// For what a foreign decoder returns.
template <serializable S>
void exercise_decoded(result<S> decoded) {
  if (decoded) {
    subject_of<S> sketch(std::move(*decoded));
    abort_on(exercise(sketch));
  }
}

/// Takes the input for a few frames in a row, of either version, as the golden files are. Each has its checksum
/// repaired, and also its size if it is of the present version, so that changes reach the structures' own checks.
inline std::vector<std::vector<std::byte>> repaired_frames(frame_bytes rest) {
  std::vector<std::vector<std::byte>> frames;
  while (frames.size() < 3) {
    detail::byte_reader in(rest);
    detail::frame_header header = detail::read_start(in);
    const frame_bytes frame = rest.first(detail::to_size(std::min<std::uint64_t>(header.size, rest.size())));
    detail::read_type(in, header);
    if (!in.ok() || frame.size() < in.position() + detail::checksum_bytes) {
      break;
    }
    if (header.version == 1) {
      detail::seal(frames.emplace_back(frame.begin(), frame.end()));
    } else {
      frames.push_back(wrap_payload(header, frame.first(frame.size() - detail::checksum_bytes).subspan(in.position())));
    }
    rest = rest.subspan(frame.size());
  }
  return frames;
}

/// Tries each frame of the input as every `S`.
template <serializable... S>
int fuzz_frames(const std::uint8_t* data, std::size_t size) {
  const frame_bytes input = std::as_bytes(std::span(data, size));
  static_cast<void>(try_inspect(input));
  for (const std::vector<std::byte>& frame : repaired_frames(input)) {
    static_cast<void>(try_inspect(frame));
    (fuzz_frame<S>(frame), ...);
  }
  return 0;
}

}  // namespace inkling::test
