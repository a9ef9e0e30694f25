#pragma once

#include <cstddef>
#include <cstdint>
#include <inkling/core/detail/type_shape.hpp>
#include <inkling/core/frame_info.hpp>
#include <inkling/membership/detail/peeling/peeled_probe.hpp>
#include <inkling/membership/detail/static_table.hpp>
#include <memory_resource>
#include <utility>

namespace inkling { inline namespace v1 { namespace detail {

/// An Xor or a Binary Fuse filter: they differ only in where a key's cells lie.
template <cell_layout Layout, fingerprint_type Fingerprint>
class peeled_state : public static_table<peeled_state<Layout, Fingerprint>, peeled_probe<Layout, Fingerprint>> {
  using base = static_table<peeled_state, peeled_probe<Layout, Fingerprint>>;

 public:
  using options = typename Layout::options;
  static constexpr structure_kind kind = Layout::kind;
  static constexpr type_shape element = shape_of<Fingerprint>;

  using base::base;
  peeled_state(hash_block hashes, const options& goal, resource_ptr resource) : base(build(hashes, goal, resource)) {}
  peeled_state(const peeled_state& other, resource_ptr resource) : base(other.probe(), resource) {}

  static void check(const options& goal) { Layout::check(goal); }

 private:
  /// The hashes are distinct and the table grows with the failures, so some try succeeds: nearly always the first.
  static base build(hash_block hashes, const options& goal, resource_ptr resource) {
    for (std::uint64_t failures = 0, seed = 0;; ++failures, seed = next_seed(hashes, seed)) {
      const Layout layout = Layout::for_keys(hashes.size(), goal, failures);
      if (hashes.empty()) {
        return base({layout, 0, 0, nullptr}, table<std::byte>(resource));
      }
      peeler<Layout> graph(layout, hashes, seed, std::pmr::new_delete_resource());
      if (graph.peel()) {
        table<std::byte> cells(layout.cell_count() * sizeof(Fingerprint), resource);
        graph.template assign<Fingerprint>(cells.data());
        return base({layout, hashes.size(), seed, nullptr}, std::move(cells));
      }
    }
  }
};

}}}  // namespace inkling::v1::detail
