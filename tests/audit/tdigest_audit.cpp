#include <inkling/quantile/tdigest.hpp>
#include <limits>

#include "audit/audit.hpp"
#include "audit/streams.hpp"

namespace inkling::audit { namespace {

// A t-digest has no proven bound, so the documented figures are held against the worst seed, for every stream alike.
class tdigest_trials {
 public:
  /// Asks it as it is, and again once it is shrunk.
  void add(const stream& input, tdigest<> sketch) {
    ask(input, sketch);
    sketch.shrink_to_fit();
    ask(input, sketch);
    bytes_ = std::max(bytes_, static_cast<double>(serialized_size(sketch)));
    count_ = static_cast<double>(sketch.count());
  }

  void write(report& out, std::string_view keys, const std::string& variant) const {
    const double rounding = std::numeric_limits<double>::epsilon();  // 0.51 - 0.5 is a little over 0.01
    out.at_most({"rank_error", keys, count_, "every percentile" + variant}, worst_, 0.01, rounding);
    // The tolerance is the rank of the values on either side of an interpolated answer.
    out.at_most({"rank_error", keys, count_, "p99.9" + variant}, tail_, 0.0002, 2 / count_);
    out.at_most({"saved_bytes", keys, count_, "shrunk" + variant}, bytes_, 2500, 0);
  }

 private:
  void ask(const stream& input, const tdigest<>& sketch) {
    const auto sorted = sketch.sorted();
    for (int percent = 1; percent < 100; ++percent) {
      worst_ = std::max(worst_, input.rank_error(percent / 100.0, sorted.quantile(percent / 100.0)));
    }
    tail_ = std::max(tail_, input.rank_error(0.999, sorted.quantile(0.999)));
  }

  double bytes_ = 0;
  double worst_ = 0;
  double tail_ = 0;
  double count_ = 0;
};

void audit_tdigest_stream(report& out, std::string_view kind, std::string_view shape, std::size_t size,
                          std::uint64_t seeds) {
  tdigest_trials whole;
  tdigest_trials chain;
  tdigest_trials tree;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const stream input(kind, size, seed, shape);
    whole.add(input, shards_of(tdigest<>(), input.values, 1)[0]);
    std::vector<tdigest<>> shards = shards_of(tdigest<>(), input.values, std::clamp<std::size_t>(size / 200, 4, 500));
    chain.add(input, merge_all(shards));
    tree.add(input, merged_as_tree(std::move(shards)));
  }
  const std::string keys = std::string(shape) + ", " + std::string(kind);
  whole.write(out, keys, "");
  chain.write(out, keys, " chain");
  tree.write(out, keys, " tree");
}

void audit_tdigest(report& out) {
  struct run {
    std::size_t size;
    std::uint64_t quick_seeds;
    std::uint64_t seeds;
  };
  constexpr run runs[] = {{1, 1, 1},        {10, 5, 100},     {100, 5, 100},    {501, 40, 1000},
                          {2000, 10, 1000}, {10'000, 2, 200}, {100'000, 1, 20}, {1'000'000, 0, 5}};
  for (const auto [size, quick_seeds, seeds] : runs) {
    const std::uint64_t trials = out.quick() ? quick_seeds : seeds;
    for (const std::string_view kind : stream_kinds) {
      for (const std::string_view shape : stream_shapes) {
        if (trials != 0 && (kind != "constant" || shape == stream_shapes[0])) {  // constants have no shape
          audit_tdigest_stream(out, kind, shape, size, trials);
        }
      }
    }
  }
}

const registration tdigest_audit("tdigest", audit_tdigest);

}}  // namespace inkling::audit
