#include <benchmark/benchmark.h>

#include <inkling/simd/cpu.hpp>
#include <string>
#include <utility>
#include <vector>

#include "support/race.hpp"

namespace inkling::bench {
namespace {

std::vector<void (*)()>& registered() {
  static std::vector<void (*)()> all;
  return all;
}

}  // namespace

registration::registration(void (*add_races)()) noexcept { registered().push_back(add_races); }

void add_race(const std::string& name, const std::string& peer, std::function<outcome()> run) {
  const auto body = [peer, run = std::move(run)](benchmark::State& state) {
    while (state.KeepRunning()) {
      const outcome result = run();
      state.SetIterationTime(result.our_ns * 1e-9);
      state.counters["ns"] = result.our_ns;
      if (!peer.empty()) {
        state.counters["peer_ns"] = result.peer_ns;
        state.counters["ratio"] = result.ratio;
        state.SetLabel(peer);
      }
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(1)->UseManualTime();
}

}  // namespace inkling::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 1;
  }
  for (void (*const add_races)() : inkling::bench::registered()) {
    add_races();
  }
  benchmark::AddCustomContext("simd", std::string(inkling::simd::active()));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
