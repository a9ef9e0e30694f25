#include <numeric>
#include <string>
#include <vector>

#include "support/subject.hpp"

namespace inkling::test {
namespace {

template <std::invocable Step>
void allowing_refusal(Step step) {
  try {
    step();
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): a full table or total may refuse more
  }
}

bool reloads(const subject& sketch) {
  const std::vector<std::byte> frame = sketch.save();
  const loaded again = sketch.load(frame, std::pmr::get_default_resource());
  return again.value && again.value->save() == frame;
}

}  // namespace

std::vector<item> item_run(item first, std::size_t count) {
  std::vector<item> ids(count);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

std::string exercise(subject& sketch) {
  const std::vector<item> ids = item_run(1, 24);
  const answers before = sketch.ask(ids);
  if (before.present != before.present_in_range) {
    return "the range lookup disagrees with single lookups";
  }
  if (sketch.text().empty() || !reloads(sketch)) {
    return "what loaded does not save and load again";
  }
  const subject_ptr original = sketch.copy();
  allowing_refusal([&] { sketch.insert(ids.front()); });
  allowing_refusal([&] { sketch.insert_range(ids); });
  allowing_refusal([&] { sketch.merge(*original); });
  allowing_refusal([&] { sketch.merge(sketch); });
  allowing_refusal([&] { sketch.erase(ids.back()); });
  static_cast<void>(sketch.ask(ids));
  return reloads(sketch) ? "" : "after inserts and merges, its own frame does not load";
}

}  // namespace inkling::test
