#!/usr/bin/env bash
# The one entry point for building and checking inkling. Each command is a file in scripts/.
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: cmake/run.sh COMMAND

  demo [ARGS...]              build log_report and run it
  test [--large] [ARGS...]    build and run the tests, or the slow ones; ARGS go to ctest
  bench [--plain] [ARGS...]   run the benchmarks at -O3 -march=native, or at plain -O2
  audit [ARGS...]             measure every error bound against its promise
  fuzz [SECONDS] [TARGET]     fuzz each decoder, or one, for 300 seconds each by default
  interop [NAME...]           trade bytes with Redis, Spark and the other real programs
  sanitize [NAME...]          asan tsan
  portability [NAME...]       libcxx libcxx23 cxx23 catch3 aarch64 s390x no-avx2 i686 mingw
  packaging [WAY...]          include install fetch vcpkg conan single
  lint [CHECK...]             format scripts headers docs tidy
  plots [STEP...]             filters accuracy draw: measure and redraw the plots in docs/
  single-headers DIR          write headers that need no other file

  INKLING_ONLY=REGEX          build only the sources whose path matches, as in INKLING_ONLY=tests/quantile
  INKLING_BUILD_DIR=DIR       build there, not in build/
  INKLING_JOBS=N              run N jobs at once, not one for each core
TEXT
}

scripts=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/scripts
case ${1-} in
  demo | test | bench | audit | fuzz | sanitize | portability | packaging | lint | plots | single-headers)
    exec bash "$scripts/${1//-/_}.sh" "${@:2}"
    ;;
  interop) exec bash "$scripts/../../tests/interop/live/run.sh" "${@:2}" ;;
  help | -h | --help) usage ;;
  *)
    (($# == 0)) || echo "run.sh: there is no command '$1'" >&2
    usage >&2
    exit 2
    ;;
esac
