# shellcheck shell=bash
# What every script starts with: folders, messages, and calls to CMake. All of it prints to standard error and leaves
# standard input and the working directory alone, since those belong to the program that the user asked for.
set -euo pipefail
shopt -s nullglob

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=${INKLING_BUILD_DIR:-$root/build}
[[ $build == /* ]] || build=$PWD/$build
jobs=${INKLING_JOBS:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

# shellcheck source=cmake/scripts/packages.sh
source "$root/cmake/scripts/packages.sh"

say() { echo "inkling: $*" >&2; }

die() {
  say "$@"
  exit 1
}

# configure PRESET [CMAKE_ARGS...]
configure() {
  local preset=$1 folder=$build/$1
  has make || has ninja || need ninja-build
  want libxxhash-dev
  install_missing zlib1g-dev || true # only the examples need it, and CMake says so
  local settings=(--no-warn-unused-cli)
  [[ -z ${INKLING_ONLY-} || $preset == demo ]] || settings=("-DINKLING_ONLY=$INKLING_ONLY")
  [[ ${CI-} != true ]] || settings+=(-DCMAKE_COMPILE_WARNING_AS_ERROR=ON)
  # A cache that was made before the checkout moved is of no use.
  grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$folder/CMakeCache.txt" || settings+=(--fresh)
  (
    if has ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
    cmake -S "$root" -B "$folder" "${settings[@]}" --preset "$preset" "${@:2}" </dev/null >/dev/null
  )
}

# compile PRESET [BUILD_ARGS...]
compile() { cmake --build "$build/$1" --parallel "$jobs" "${@:2}" </dev/null >&2; }

# run_tests PRESET [CTEST_ARGS...]
run_tests() {
  ctest --test-dir "$build/$1" --parallel "$jobs" --output-on-failure --no-tests=error --timeout 900 "${@:2}" </dev/null
}

# test_preset PRESET [CMAKE_ARGS...]
test_preset() {
  want catch2
  configure "$@"
  compile "$1"
  run_tests "$1"
}

# run_steps PREFIX "ALL NAMES" [NAME...]: calls the function PREFIX_NAME for each name given, or for all. It goes on
# past a failure, prints each step's time, and fails if any step did.
run_steps() {
  local prefix=$1 known=$2 name started status summary=() failures=0
  local names=("${@:3}")
  ((${#names[@]} > 0)) || read -ra names <<<"$known"
  for name in "${names[@]}"; do
    [[ " $known " == *" $name "* ]] || die "$prefix has no '$name'; choose from: $known"
  done
  for name in "${names[@]}"; do
    echo "==== $prefix $name"
    started=$SECONDS
    set +e # not `if` or `||`, under which the step would ignore its own failures
    (
      set -e
      "${prefix}_${name//-/_}"
    )
    status=$?
    set -e
    if ((status == 0)); then status=ok; else status=FAILED failures=$((failures + 1)); fi
    summary+=("$(printf '%-12s %-12s %-7s %5d s' "$prefix" "$name" "$status" $((SECONDS - started)))")
  done
  printf '%s\n' "${summary[@]}"
  ((failures == 0))
}
