#include <functional>
#include <new>
#include <vector>

#include "support/catch.hpp"
#include "support/law_checks.hpp"
#include "support/resources.hpp"

namespace inkling::test {
namespace {

/// Fails the first allocation of `call`, then the second, and so on until it succeeds. Each failure changes nothing.
void check_survives_failures(watched_resource& resource, subject& sketch, const std::function<void()>& call) {
  const subject_ptr before = sketch.copy_to(std::pmr::new_delete_resource());
  for (std::size_t allowed = 0;; allowed += 1 + allowed / 8) {
    resource.fail_after(allowed);
    try {
      call();
      resource.never_fail();
      return;
    } catch (const std::bad_alloc&) {
      resource.never_fail();
      REQUIRE(sketch.equals(*before));
    }
  }
}

/// A range call that runs out of memory keeps the items before some point, and no others.
void check_failed_range_keeps_prefix(const factory& make, items ids) {
  for (std::size_t allowed = 0; allowed < 4; ++allowed) {
    watched_resource resource;
    const subject_ptr sketch = make({}, &resource);
    resource.fail_after(allowed);
    try {
      sketch->insert_range(ids);
      return;
    } catch (const std::bad_alloc&) {
      resource.never_fail();
    }
    const subject_ptr prefix = make({}, std::pmr::new_delete_resource());
    for (std::size_t index = 0; index < ids.size() && !prefix->equals(*sketch); ++index) {
      prefix->insert(ids[index]);
    }
    INFO("insert_range, after " << allowed << " allocations");
    REQUIRE(prefix->equals(*sketch));
  }
}

void check_failures(const factory& make, watched_resource& resource, items ids) {
  const subject_ptr sketch = make({}, &resource);
  const subject_ptr other = make(ids.subspan(ids.size() / 2), std::pmr::new_delete_resource());
  const std::vector<std::byte> frame = other->save();
  check_survives_failures(resource, *sketch, [&] { static_cast<void>(make(ids, &resource)); });
  check_survives_failures(resource, *sketch, [&] { static_cast<void>(other->load(frame, &resource)); });
  for (const item id : ids.first(ids.size() / 2)) {
    check_survives_failures(resource, *sketch, [&] { sketch->insert(id); });
  }
  check_survives_failures(resource, *sketch, [&] { sketch->merge(*other); });
  check_survives_failures(resource, *sketch, [&] { sketch->erase(ids.front()); });
  check_survives_failures(resource, *sketch, [&] { sketch->clear(); });
  check_survives_failures(resource, *sketch, [&] { sketch->merge(*other); });
  check_survives_failures(resource, *sketch, [&] { sketch->assign(*other); });
  check_failed_range_keeps_prefix(make, ids);
}

/// An arena never gets memory back, so neither scratch nor a table that is made again and again may come from it.
void check_arena_stays_small(const factory& make, items ids) {
  watched_resource arena;
  const subject_ptr sketch = make(ids.first(ids.size() / 4), &arena);
  for (item round = 0; round < 200 && sketch->can().merges; ++round) {
    const subject_ptr part = make(item_run(round * ids.size(), ids.size() / 8));
    if (fails_with(errc::capacity, [&] { sketch->merge(*part); })) {
      break;
    }
  }
  CHECK(arena.total_bytes() <= 4 * sketch->memory_bytes());
}

}  // namespace

void check_resource_laws(const factory& make, const law_settings& settings) {
  const std::vector<item> ids = item_run(1, settings.items);
  const subject_ptr plain = make(ids);
  if (plain->resource() == nullptr) {
    return;  // it owns no memory
  }
  check_arena_stays_small(make, ids);
  watched_resource resource;
  watched_resource fallback;
  {
    const default_resource_scope scope(&fallback);
    check_failures(make, resource, ids);
    const subject_ptr sketch = make(ids, &resource);
    CHECK(fallback.allocations() == 0);
    CHECK(sketch->resource() == &resource);
    CHECK(sketch->memory_bytes() >= resource.bytes_in_use());

    const std::size_t allocations = resource.allocations();
    CHECK(sketch->save() == plain->save());  // dirty memory leaves no trace
    CHECK(sketch->ask(ids) == plain->ask(ids));
    CHECK(sketch->copy()->resource() == &fallback);
    CHECK(resource.allocations() == allocations);  // const calls leave the resource alone

    sketch->assign(*plain);
    sketch->move_assign(*plain->copy());
    CHECK(sketch->equals(*plain));
    CHECK(sketch->move_out()->resource() == &resource);
    CHECK(plain->load(plain->save(), &resource).value->resource() == &resource);
  }
  CHECK(resource.bytes_in_use() == 0);
  CHECK(fallback.bytes_in_use() == 0);
}

}  // namespace inkling::test
