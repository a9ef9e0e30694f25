#include <inkling/quantile/kll.hpp>

#include "audit/audit.hpp"
#include "audit/streams.hpp"

namespace inkling::audit { namespace {

/// Gathers the errors of many sketches of one stream.
class kll_trials {
 public:
  explicit kll_trials(const stream& input) : input_(&input) {}

  void add(const kll<>& sketch) {
    const std::vector<bounded<double>> found = sketch.quantiles(shares);
    for (std::size_t index = 0; index < shares.size(); ++index) {
      const double truth = input_->quantile(shares[index]);
      const double error = sketch.rank(truth) - input_->rank(truth);
      errors_[index].add(error);
      misses_[index].add(
          found[index].lower <= truth && truth <= found[index].upper && std::fabs(error) <= sketch.rank_error() ? 0
                                                                                                                : 1);
    }
    promised_ = sketch.rank_error();
    count_ = static_cast<double>(sketch.count());
  }

  void write(report& out, std::string_view kind, const std::string& variant) const {
    double misses = 0;
    double spread = 0;
    for (std::size_t index = 0; index < shares.size(); ++index) {
      misses = std::max(misses, misses_[index].mean());
      spread = std::max(spread, errors_[index].root_mean_square());
    }
    const double trials = misses_[0].count();
    const double normal_99 = 2.576;
    const double standard_error = promised_ / normal_99;
    out.at_least({"coverage", kind, count_, variant}, 1 - misses, 0.99, binomial_tolerance(0.01, trials));
    out.at_most({"rank_error", kind, count_, variant}, normal_99 * spread, promised_,
                alarm_scores * promised_ / std::sqrt(2 * trials));
    out.close_to({"bias", kind, count_, variant}, errors_[2].mean(), 0,
                 alarm_scores * standard_error / std::sqrt(trials));
  }

 private:
  static constexpr std::array shares = {0.01, 0.25, 0.5, 0.75, 0.99};

  const stream* input_;
  std::array<sample, shares.size()> errors_;
  std::array<sample, shares.size()> misses_;
  double promised_ = 0;
  double count_ = 0;
};

void audit_kll_stream(report& out, std::string_view kind, std::size_t size, std::uint64_t k) {
  const stream input(kind, size, size);
  kll_trials trials(input);
  const bool is_cheap_and_random = size > k && size <= 1000;
  for (std::uint64_t seed = 0; seed < (is_cheap_and_random ? report::many_seeds() : out.seeds()); ++seed) {
    kll<> sketch({.k = k, .seed = seed});
    sketch.insert_range(input.values);
    trials.add(sketch);
  }
  trials.write(out, kind, "k=" + std::to_string(k));
}

void audit_kll_merges(report& out) {
  const std::size_t shard_count = out.quick() ? 50 : 1000;
  const stream input("random", shard_count * 210, 1);  // just enough for every shard to flip a coin
  kll_trials chain(input);
  kll_trials tree(input);
  for (std::uint64_t seed = 0; seed < out.seeds(); ++seed) {
    std::vector<kll<>> shards = shards_of(kll({.seed = seed}), input.values, shard_count);
    chain.add(merge_all(shards));
    tree.add(merged_as_tree(std::move(shards)));
  }
  chain.write(out, "random", "k=200 chain of " + std::to_string(shard_count));
  tree.write(out, "random", "k=200 tree of " + std::to_string(shard_count));
}

void audit_kll_weights(report& out) {
  const stream input("random", 1000, 2);
  kll_trials trials(input);
  for (std::uint64_t seed = 0; seed < out.seeds(); ++seed) {
    kll<> sketch({.seed = seed});
    for (const double value : input.values) {
      sketch.insert(value, 1'000'003);
    }
    trials.add(sketch);
  }
  trials.write(out, "random", "k=200 weighted");
}

void audit_kll(report& out) {
  for (const std::string_view kind : stream_kinds) {
    for (const std::size_t size : {1U, 10U, 200U, 201U, 1000U, 10'000U}) {
      audit_kll_stream(out, kind, size, 200);
    }
    audit_kll_stream(out, kind, 300, 8);
    audit_kll_stream(out, kind, 10'000, 8);  // deep into sampling
  }
  if (!out.quick()) {
    for (const std::string_view kind : stream_kinds) {
      audit_kll_stream(out, kind, 300'000, 200);
    }
    audit_kll_stream(out, "random", 30'000, 2000);
  }
  audit_kll_merges(out);
  audit_kll_weights(out);
}

const registration kll_audit("kll", audit_kll);

}}  // namespace inkling::audit
