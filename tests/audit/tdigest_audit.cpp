#include <inkling/quantile/tdigest.hpp>

#include "audit/audit.hpp"
#include "audit/streams.hpp"

namespace inkling::audit {
namespace {

// A t-digest has no proven bound, so the documented figures are held against the worst seed. The only tolerance is the
// rank of the values on either side of an interpolated answer.
class tdigest_trials {
 public:
  void add(const stream& input, const tdigest<>& sketch) {
    const std::vector<double> found = sketch.quantiles({0.5, 0.999});
    median_ = std::max(median_, input.rank_error(0.5, found[0]));
    tail_ = std::max(tail_, input.rank_error(0.999, found[1]));
    count_ = static_cast<double>(sketch.count());
  }

  void write(report& out, std::string_view kind, const std::string& variant) const {
    // The periodic stream closes in on the median from both ends, so centroids form across a gap that is filled later.
    // For such an order the documented figure is the width of a centroid there: a quarter of the scale's step.
    const double centroid_width = (4 * std::log(std::max(count_ / 200, 1.0)) + 24) / 200 / 4;
    out.at_most({"rank_error", kind, count_, "p50" + variant}, median_, kind == "periodic" ? centroid_width : 0.01,
                2 / count_);
    out.at_most({"rank_error", kind, count_, "p99.9" + variant}, tail_, 0.0002, 2 / count_);
  }

 private:
  double median_ = 0;
  double tail_ = 0;
  double count_ = 0;
};

void audit_tdigest(report& out) {
  for (const std::string_view kind : stream_kinds) {
    for (const std::size_t size : {1U, 10U, 100U, 501U, out.quick() ? 2000U : 10'000U}) {
      tdigest_trials trials;
      for (std::uint64_t seed = 0; seed < out.seeds(); ++seed) {
        const stream input(kind, size, seed);
        trials.add(input, shards_of(tdigest<>(), input.values, 1)[0]);
      }
      trials.write(out, kind, "");
    }
  }

  // A million values cost too much for a thousand seeds: one set of them is shuffled for each trial.
  stream input("random", out.quick() ? 100'000 : 1'000'000, 1);
  test::generator random(2);
  tdigest_trials whole;
  tdigest_trials chain;
  tdigest_trials tree;
  for (std::uint64_t trial = 0; trial < out.seeds() / 10; ++trial) {
    for (std::size_t left = input.values.size(); left > 1; --left) {
      std::swap(input.values[left - 1], input.values[detail::to_size(random.below(left))]);
    }
    whole.add(input, shards_of(tdigest<>(), input.values, 1)[0]);
    std::vector<tdigest<>> shards = shards_of(tdigest<>(), input.values, 500);
    chain.add(input, merge_all(shards));
    tree.add(input, merged_as_tree(std::move(shards)));
  }
  whole.write(out, "random", "");
  chain.write(out, "random", " chain of 500");
  tree.write(out, "random", " tree of 500");
}

const registration tdigest_audit("tdigest", audit_tdigest);

}  // namespace
}  // namespace inkling::audit
