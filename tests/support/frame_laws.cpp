#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <inkling/core/serialize.hpp>
#include <iterator>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/frames.hpp"
#include "support/law_checks.hpp"
#include "support/resources.hpp"

namespace inkling::test {
namespace {

using frame_list = std::vector<std::vector<std::byte>>;

void check_round_trip(const factory& make, items ids, std::size_t saved_count) {
  INFO("saved after " << saved_count << " items");
  const subject_ptr sketch = make(ids.first(saved_count));
  std::vector<std::byte> frame = sketch->save();
  const std::size_t size = frame.size();
  frame.resize(size + 3, std::byte{0xFF});  // bytes after a frame are ignored
  REQUIRE(inspect(frame).size == size);
  const subject_ptr again = sketch->load(frame, std::pmr::get_default_resource()).value;
  REQUIRE(again != nullptr);
  CHECK(again->equals(*sketch));
  CHECK(again->ask(ids) == sketch->ask(ids));

  for (std::size_t shift = 0; shift < 3 && sketch->can().views; ++shift) {
    std::vector<std::byte> shifted(shift + size);
    std::copy_n(frame.begin(), size, shifted.begin() + static_cast<std::ptrdiff_t>(shift));
    CHECK(sketch->ask_view(frame_bytes(shifted).subspan(shift), shift != 1, ids) == sketch->ask(ids));
  }

  sketch->insert_range(ids.subspan(saved_count));
  again->insert_range(ids.subspan(saved_count));
  CHECK(again->save() == sketch->save());
}

/// Whatever loads from a lying frame is safe to use, and took little memory to load.
void check_lies(const subject& sample, frame_bytes frame) {
  constexpr std::size_t constant_bytes = std::size_t{16} << 20;
  const std::vector<item> ids = item_run(1, 24);
  for_each_lie(frame, [&](frame_bytes lie) {
    static_cast<void>(sample.ask_view(lie, false, ids));
    watched_resource resource;
    const loaded sketch = sample.load(lie, &resource);
    const bool modest = resource.peak_bytes() <= 64 * lie.size() + constant_bytes;
    const std::string problem = sketch.value ? exercise(*sketch.value) : "";
    if (!modest || !problem.empty()) {
      std::ofstream("lying.inkl", std::ios::binary)
          .write(reinterpret_cast<const char*>(lie.data()), static_cast<std::streamsize>(lie.size()));
      FAIL((modest ? problem : "loading took too much memory") << "; the frame is in lying.inkl");
    }
  });
}

std::string golden_path(std::string_view folder, std::string_view name) {
  return INKLING_TEST_DIR "/golden/" + std::string(folder) + std::string(name) + ".inkl";
}

frame_list frames_in(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  frame_list frames;
  while (in.peek() != std::ifstream::traits_type::eof()) {
    frames.push_back(detail::read_frame(in));
  }
  return frames;
}

/// A version 1 frame of `inside` loads whole, saves again, and merges both ways with a structure made today.
void check_version_1_frame(const factory& make, const law_settings& settings, frame_bytes frame, items inside) {
  INFO("version 1 frame of " << inside.size() << " items");
  std::pmr::memory_resource* const resource = std::pmr::get_default_resource();
  const subject_ptr fresh = make(inside);
  const subject_ptr old = fresh->load(frame, resource).value;
  REQUIRE(old != nullptr);
  check_answers(*old, inside);
  if (settings.portable_bytes && settings.same_as_version_1) {
    CHECK(old->equals(*fresh));
  }
  if (old->can().views) {
    CHECK(old->ask_view(frame, true, inside) == old->ask(inside));
  }
  const subject_ptr again = old->load(old->save(), resource).value;
  REQUIRE(again != nullptr);
  CHECK(again->equals(*old));

  if (old->can().merges) {
    const std::vector<item> both = item_run(1, std::max(inside.size(), settings.items / 2));
    const subject_ptr rest = make(items(both).subspan(inside.size()));
    old->merge(*rest);
    check_answers(*old, both);
    rest->merge(*again);
    check_answers(*rest, both);
  }
}

}  // namespace

void check_damage_is_refused(frame_bytes frame, const reloader& reload) {
  std::vector<std::byte> damaged(frame.begin(), frame.end());
  std::size_t accepted = 0;
  // Trying every byte is quadratic, so past the first two kilobytes it takes a sample.
  for (std::size_t index = 0; index < frame.size(); index += index < 2048 ? 1 : 1 + (frame.size() - index) / 16) {
    const std::vector<std::byte> cut(frame.data(), frame.data() + index);
    accepted += reload(cut).failure == errc::format ? 0U : 1U;
    for (unsigned bit = 0; bit < 8; ++bit) {
      damaged[index] ^= std::byte{1} << bit;
      accepted += reload(damaged).failure == errc::format ? 0U : 1U;
      damaged[index] = frame[index];
    }
  }
  CHECK(accepted == 0);

  damaged = claiming(frame, std::uint64_t{1} << 40);
  damaged.resize(40);
  CHECK(reload(damaged).failure == errc::format);
}

void for_each_lie(frame_bytes frame, const std::function<void(frame_bytes)>& use) {
  const std::size_t payload = payload_of(frame).size();
  const std::size_t first = frame.size() - detail::checksum_bytes - payload;
  generator random(frame.size());
  for (std::size_t round = 0; round < 240; ++round) {
    std::vector<std::byte> lie(frame.begin(), frame.end());
    // The parameters come first, and matter most.
    const std::size_t place = round < 160 ? round / 4 % payload : detail::to_size(random.below(payload));
    const std::uint64_t choices[] = {0, 0xFF, std::to_integer<std::uint64_t>(lie[first + place]) + 1, random()};
    lie[first + place] = static_cast<std::byte>(choices[round % 4]);
    detail::seal(lie);
    use(lie);
  }
}

frame_list version_1_frames(std::string_view name) { return frames_in(golden_path("", name)); }

frame_list golden_frames(std::string_view name, const frame_list& fresh) {
  const std::string path = golden_path("v2/", name);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs
  if (std::getenv("INKLING_WRITE_GOLDEN") != nullptr && !std::ifstream(path)) {
    std::ofstream out(path, std::ios::binary);
    for (const std::vector<std::byte>& frame : fresh) {
      out.write(reinterpret_cast<const char*>(frame.data()), static_cast<std::streamsize>(frame.size()));
    }
  }
  frame_list frames = frames_in(path);
  INFO(path);
  REQUIRE(frames.size() == fresh.size());
  return frames;
}

void check_one_frame(std::string_view name, const std::vector<std::byte>& frame, const reloader& reload) {
  CHECK(reload(frame).frame == frame);
  CHECK(golden_frames(name, {frame}).front() == frame);
  for (const std::vector<std::byte>& old : version_1_frames(name)) {
    CHECK(reload(old).frame == frame);
  }
  check_damage_is_refused(frame, reload);
  std::size_t unstable = 0;
  for_each_lie(frame, [&](frame_bytes lie) {
    const std::vector<std::byte> saved = reload(lie).frame;
    unstable += saved.empty() || reload(saved).frame == saved ? 0U : 1U;
  });
  CHECK(unstable == 0);
}

void check_saving_laws(std::string_view name, const factory& make, const law_settings& settings) {
  const std::vector<item> ids = item_run(1, settings.items);
  const std::size_t counts[] = {0, std::min<std::size_t>(10, ids.size()), ids.size()};
  const subject_ptr sample = make(items(ids).first(counts[1]));
  check_round_trip(make, ids, ids.size() / 2);

  frame_list fresh;
  for (const std::size_t count : counts) {
    check_round_trip(make, ids, count);
    const subject_ptr sketch = make(items(ids).first(count));
    fresh.push_back(sketch->save());
    check_lies(*sketch, fresh.back());
  }

  check_damage_is_refused(fresh[1], [&](frame_bytes bytes) {
    const bool viewed = sample->ask_view(bytes, true, {}).has_value();
    return reloaded{{}, viewed ? errc{} : sample->load(bytes, std::pmr::get_default_resource()).failure};
  });

  const frame_list old = version_1_frames(name);
  REQUIRE(old.size() == (settings.in_version_1 ? std::size(counts) : 0));
  for (std::size_t index = 0; index < old.size(); ++index) {
    check_version_1_frame(make, settings, old[index], items(ids).first(counts[index]));
  }
  if (!old.empty()) {
    check_lies(*sample, old[1]);
  }

  const frame_list golden = golden_frames(name, fresh);
  for (std::size_t index = 0; index < golden.size(); ++index) {
    INFO("golden frame of " << counts[index] << " items");
    const subject_ptr sketch = sample->load(golden[index], std::pmr::get_default_resource()).value;
    REQUIRE(sketch != nullptr);
    check_answers(*sketch, items(ids).first(counts[index]));
    CHECK(sketch->save() == golden[index]);
    if (settings.portable_bytes) {
      CHECK(fresh[index] == golden[index]);
    }
  }
}

}  // namespace inkling::test
