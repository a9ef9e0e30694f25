#pragma once

#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <vector>

#include "support/subject_of.hpp"

namespace inkling::test {

inline void abort_on(const std::string& problem) {
  if (!problem.empty()) {
    std::fprintf(stderr, "%s\n", problem.c_str());
    std::abort();
  }
}

/// `payload` inside a sound header and checksum, so that the fuzzer's changes reach the structure's own checks.
inline std::vector<std::byte> wrap_payload(frame_info info, frame_bytes payload) {
  const std::size_t known = detail::fixed_header_bytes + payload.size() + detail::checksum_bytes;
  info.size = known + detail::varint_size(known + detail::varint_size(known));
  std::vector<std::byte> frame;
  frame.reserve(detail::to_size(info.size));  // exactly, so that a read past the end is caught
  detail::byte_writer out(frame);
  detail::write_header(out, info);
  out.bytes(payload);
  out.fixed(std::uint32_t{0});
  detail::seal(frame);
  return frame;
}

template <serializable S>
void fuzz_payload(const frame_info& claimed, frame_bytes payload) {
  const frame_info info = detail::access::frame_type<S>({});
  if (claimed.kind != info.kind || claimed.inner_kind != info.inner_kind || claimed.element != info.element) {
    return;
  }
  const std::vector<std::byte> frame = wrap_payload(info, payload);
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

/// Takes the input for a few frames in a row, as the golden files are, and tries each as any `S` that it claims to be.
template <serializable... S>
int fuzz_frames(const std::uint8_t* data, std::size_t size) {
  frame_bytes rest = std::as_bytes(std::span(data, size));
  static_cast<void>(try_inspect(rest));
  for (int frames = 0; frames < 3; ++frames) {
    detail::byte_reader header(rest);
    const frame_info claimed = detail::read_header(header);
    if (!header.ok() || header.remaining() < detail::checksum_bytes) {
      break;
    }
    const std::size_t end = claimed.size < rest.size() ? detail::to_size(claimed.size) : rest.size();
    (fuzz_payload<S>(claimed, rest.first(end - detail::checksum_bytes).subspan(header.position())), ...);
    rest = rest.subspan(end);
  }
  return 0;
}

}  // namespace inkling::test
