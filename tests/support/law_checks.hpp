#pragma once

#include <cstddef>
#include <functional>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "support/subject.hpp"

// The laws that all structures share, each stated once against `subject`. Tests call them through laws.hpp.

namespace inkling::test {

struct law_settings {
  std::size_t items = 2000;       ///< How many inserts the structure must take.
  bool order_free = false;        ///< Its bytes depend on what was inserted alone.
  bool portable_bytes = true;     ///< Its bytes are the same on every CPU.
  bool in_version_1 = true;       ///< It has golden frames of format version 1.
  bool same_as_version_1 = true;  ///< The same items give it the contents that those frames have.
};

/// Builds the structure under test from items.
class factory {
 public:
  using function = std::function<subject_ptr(items, std::pmr::memory_resource*)>;
  explicit factory(function build) : build_(std::move(build)) {}

  subject_ptr operator()(items ids = {}, std::pmr::memory_resource* resource = std::pmr::get_default_resource()) const {
    return build_(ids, resource);
  }

 private:
  function build_;
};

/// What a frame gives when it is loaded and saved again: bytes, or the reason for the refusal.
struct reloaded {
  std::vector<std::byte> frame;
  errc failure{};
};
using reloader = std::function<reloaded(frame_bytes)>;

void check_value_laws(const factory& make, const law_settings& settings);
void check_insert_laws(const factory& make, const law_settings& settings);
void check_resource_laws(const factory& make, const law_settings& settings);
void check_against_model(const factory& make, const law_settings& settings);
void check_saving_laws(std::string_view name, const factory& make, const law_settings& settings);
void check_many_sketch_laws(std::string_view name, const factory& make, const law_settings& settings);

/// Every truncation and flipped bit is refused, and so is a header that claims a terabyte.
void check_damage_is_refused(frame_bytes frame, const reloader& reload);
/// Calls `use` on changed copies of `frame`, each with a valid checksum.
void for_each_lie(frame_bytes frame, const std::function<void(frame_bytes)>& use);
/// The frames in tests/golden/NAME.inkl, which never change.
std::vector<std::vector<std::byte>> version_1_frames(std::string_view name);
/// The frames in tests/golden/v2/NAME.inkl. If it is missing and INKLING_WRITE_GOLDEN is set, `fresh` becomes it.
std::vector<std::vector<std::byte>> golden_frames(std::string_view name,
                                                  const std::vector<std::vector<std::byte>>& fresh);
void check_one_frame(std::string_view name, const std::vector<std::byte>& frame, const reloader& reload);

/// The answers fit the exact multiset `inside`.
void check_answers(const subject& sketch, items inside);

}  // namespace inkling::test
