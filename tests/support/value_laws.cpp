#include <algorithm>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/law_checks.hpp"
#include "support/simd_paths.hpp"

namespace inkling::test {
namespace {

/// Items in no order, a few of them twice.
std::vector<item> scattered(std::size_t count, std::uint64_t seed) {
  generator random(seed);
  std::vector<item> ids(count);
  for (item& id : ids) {
    id = random.below(8 * count);
  }
  return ids;
}

void check_range_equals_loop(const factory& make, items ids) {
  const std::vector<std::byte> expected = make(ids)->save();
  const std::vector<item> questions = scattered(ids.size() + 9, 5);
  const answers said = make(ids)->ask(questions);
  on_every_simd_path([&] {
    INFO(ids.size() << " items on the path " << simd::active());
    const subject_ptr sketch = make(make()->can().inserts ? items() : ids);
    sketch->insert_range(ids.first(ids.size() / 3));
    sketch->insert_range(ids.subspan(ids.size() / 3));
    REQUIRE(sketch->save() == expected);
    REQUIRE(sketch->ask(questions) == said);
    check_answers(*sketch, ids);
  });
}

void check_merge(const factory& make, const law_settings& settings, items ids, std::size_t split) {
  on_every_simd_path([&] {
    INFO("merging " << split << " items with " << ids.size() - split << " on the path " << simd::active());
    const subject_ptr merged = make(ids.first(split));
    merged->merge(*make(ids.subspan(split)));
    check_answers(*merged, ids);
    if (settings.order_free) {
      REQUIRE(merged->save() == make(ids)->save());
    }
  });
}

}  // namespace

void check_value_laws(const factory& make, const law_settings& settings) {
  const std::vector<item> ids = item_run(1, settings.items);
  const subject_ptr full = make(ids);
  const subject_ptr blank = make();
  CHECK(blank->empty());
  CHECK(!full->empty());
  CHECK(!full->equals(*blank));
  CHECK(full->memory_bytes() > 0);
  CHECK(!full->text().empty());
  CHECK(full->text().find('\n') == std::string::npos);

  const subject_ptr copy = full->copy();
  CHECK(copy->equals(*full));
  const subject_ptr moved = copy->move_out();
  CHECK(moved->equals(*full));
  copy->assign(*full);  // a moved-from object takes a new value
  copy->assign(*copy);
  CHECK(copy->equals(*full));
  blank->move_assign(*copy);
  CHECK(blank->equals(*full));

  if (full->can().inserts) {
    copy->clear();  // and after this it works again, with its options
    CHECK(copy->save() == make()->save());
    for (const item id : ids) {
      copy->insert(id);
    }
    CHECK(copy->equals(*full));

    moved->clear();
    CHECK(moved->empty());
    CHECK(moved->save() == make()->save());
    moved->insert_range(ids);
    CHECK(moved->equals(*full));
  }
}

void check_insert_laws(const factory& make, const law_settings& settings) {
  for (const std::size_t count : {std::size_t{0}, std::size_t{1}, std::size_t{7}, std::size_t{385}, settings.items}) {
    check_range_equals_loop(make, scattered(std::min(count, settings.items), count));
  }

  const std::vector<item> ids = scattered(settings.items, 1);
  if (settings.order_free) {
    CHECK(make(ids)->save() == make(std::vector<item>(ids.rbegin(), ids.rend()))->save());
  }
  if (make()->can().merges) {
    for (const std::size_t split : {std::size_t{0}, std::size_t{1}, ids.size() / 2, ids.size() - 1, ids.size()}) {
      check_merge(make, settings, ids, split);
    }
    check_merge(make, settings, items(ids).first(2), 1);

    std::vector<item> twice = item_run(1, settings.items / 4);
    const subject_ptr sketch = make(twice);
    sketch->merge(*sketch);
    twice.resize(2 * twice.size());
    std::copy_n(twice.begin(), twice.size() / 2, twice.rbegin());
    INFO("merging with itself");
    check_answers(*sketch, twice);
  }
}

}  // namespace inkling::test
