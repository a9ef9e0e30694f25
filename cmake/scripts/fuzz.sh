#!/usr/bin/env bash
# fuzz [SECONDS] [TARGET]: runs each libFuzzer target, or one. Findings land in tests/fuzz/regressions.
# shellcheck source=cmake/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

seconds=300
if [[ ${1-} =~ ^[0-9]+$ ]]; then
  seconds=$((10#$1))
  shift
fi
((seconds > 0)) || die "SECONDS must be 1 or more"

targets=()
for source in "$root"/tests/fuzz/*_fuzz.cpp; do
  targets+=("$(basename "$source" _fuzz.cpp)")
done
((${#targets[@]} > 0)) || die "tests/fuzz has no target"

build_and_fuzz() {
  local corpus=$build/fuzz/corpus/$1 findings=$root/tests/fuzz/regressions folder seeds=()
  configure fuzz
  compile fuzz --target "$1_fuzz"
  mkdir -p "$corpus" "$findings"
  for folder in "$root/tests/golden" "$root/tests/interop/fixtures" "$findings"; do
    if [[ -d $folder ]]; then seeds+=("$folder"); fi
  done
  # libFuzzer writes new inputs to the first folder only.
  "$build/fuzz/fuzz/$1_fuzz" "-max_total_time=$seconds" -timeout=10 -max_len=65536 -malloc_limit_mb=256 \
    -print_final_stats=1 "-artifact_prefix=$findings/$1-" "$corpus" "${seeds[@]}"
}

for target in "${targets[@]}"; do
  eval "fuzz_$target() { build_and_fuzz $target; }"
done
need clang-19 libclang-rt-19-dev llvm-19
run_steps fuzz "${targets[*]}" "${@%_fuzz}"
