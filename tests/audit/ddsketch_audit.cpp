#include <inkling/quantile/ddsketch.hpp>

#include "audit/audit.hpp"
#include "audit/streams.hpp"

namespace inkling::audit { namespace {

// The guarantee is certain, so the only tolerance is for the rounding of log and exp.
void audit_ddsketch_stream(report& out, std::string_view kind, std::size_t size, const ddsketch_options& options) {
  const bool may_collapse = options.max_bins != ddsketch_options::unlimited;
  double worst = 0;
  sample covered;
  const std::uint64_t seeds = size <= 10 ? report::many_seeds() : out.seeds();
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const stream input(kind, size, seed);
    const ddsketch<> sketch = merge_all(shards_of(ddsketch(options), input.values, size % 5 == 0 ? 5 : 1));
    for (const double q : {0.0, 0.001, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999, 1.0}) {
      const bounded<double> found = sketch.quantile(q);
      const double truth = input.quantile(q);
      worst = std::max(worst, std::fabs(found.value - truth) / truth);
      covered.add(found.lower <= truth && truth <= found.upper ? 1 : 0);
    }
  }
  const std::string variant = detail::concat({"accuracy=", options.relative_accuracy}) +
                              (may_collapse ? detail::concat({" bins=", options.max_bins}) : "");
  out.at_least({"coverage", kind, static_cast<double>(size), variant}, covered.mean(), 1, 0);
  if (!may_collapse) {
    out.at_most({"relative_error", kind, static_cast<double>(size), variant}, worst, options.relative_accuracy, 1e-12);
  }
}

void audit_ddsketch(report& out) {
  for (const std::string_view kind : stream_kinds) {
    for (const std::size_t size : {1U, 10U, 100U, 1000U, out.quick() ? 2000U : 10'000U}) {
      audit_ddsketch_stream(out, kind, size, {});
    }
    audit_ddsketch_stream(out, kind, 1000, {.relative_accuracy = 0.001});
    audit_ddsketch_stream(out, kind, 1000, {.max_bins = 100});
  }
}

const registration ddsketch_audit("ddsketch", audit_ddsketch);

}}  // namespace inkling::audit
