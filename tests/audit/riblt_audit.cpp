#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <inkling/reconciliation/riblt.hpp>
#include <span>
#include <vector>

#include "audit/audit.hpp"

namespace inkling::audit { namespace {

std::uint64_t riblt_key_sum(std::span<const std::uint64_t> keys) {
  std::uint64_t sum = 0;
  for (const std::uint64_t key : keys) {
    sum += detail::mix(key);
  }
  return sum;
}

/// The symbols that a difference of `size` keys takes. Shared keys cancel exactly, so the sets have none.
/// Under `prehashed`, a family's hashes go into just the symbols that its keys would.
void audit_riblt_size(report& out, key_family keys, bool irregular, std::size_t size, double promised) {
  const riblt_options options{.irregular = irregular};
  const std::uint64_t usual_seeds = size < 100'000 ? out.seeds() : out.seeds() / 40;
  const std::uint64_t seeds = size <= 10 ? out.many_seeds() : usual_seeds;
  sample overhead;
  double wrong = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    std::vector<std::uint64_t> words(size);
    std::ranges::transform(hashes(keys, seed, 0, size), words.begin(), &hashed::value);
    const std::span<const std::uint64_t> ours = std::span(words).first(size / 2);
    const std::span<const std::uint64_t> theirs = std::span(words).subspan(size / 2);
    riblt_encoder<std::uint64_t, prehashed> sender(theirs, options);
    riblt_decoder<std::uint64_t, prehashed> receiver(ours, options);
    while (!receiver.decoded()) {
      receiver.push(sender.next(sender.position() == 0 ? size + size / 2 : 64));
    }
    overhead.add(static_cast<double>(receiver.symbols_used()) / static_cast<double>(size));
    const bool exact = riblt_key_sum(receiver.remote_only()) == riblt_key_sum(theirs) &&
                       riblt_key_sum(receiver.local_only()) == riblt_key_sum(ours);
    wrong += exact ? 0 : 1;
  }
  const auto at = [&](std::string_view metric) {
    return point{metric, name_of(keys), static_cast<double>(size), irregular ? "irregular" : "regular"};
  };
  out.at_most(at("wrong_differences"), wrong, 0, 0);
  out.at_most(at("symbols_per_key"), overhead.mean(), promised, alarm_scores * overhead.standard_error_of_mean());
}

void audit_riblt(report& out) {
  for (const key_family keys : key_families) {
    for (const std::size_t size : {1U, 2U, 4U, 10U, 100U}) {
      audit_riblt_size(out, keys, false, size, 1.8);
      audit_riblt_size(out, keys, true, size, 1.9);
    }
    audit_riblt_size(out, keys, false, 1000, 1.4);
  }
  audit_riblt_size(out, key_family::sequential, true, 1000, 1.25);
  audit_riblt_size(out, key_family::sequential, false, 10'000, 1.37);
  if (!out.quick()) {
    audit_riblt_size(out, key_family::sequential, false, 100'000, 1.37);
    audit_riblt_size(out, key_family::sequential, true, 100'000, 1.15);
  }
}

const registration riblt_audit("riblt", audit_riblt);

}}  // namespace inkling::audit
