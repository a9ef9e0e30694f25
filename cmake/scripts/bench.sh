#!/usr/bin/env bash
# bench [--plain] [ARGS...]: runs the benchmarks. ARGS are those of Google Benchmark.
# shellcheck source=cmake/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

preset=bench
if [[ ${1-} == --plain ]]; then
  preset=bench-plain
  shift
fi
want libxxhash-dev libbenchmark-dev
want_boost_bloom
configure "$preset"
compile "$preset"
exec "$build/$preset/bench/inkling_bench" "$@"
