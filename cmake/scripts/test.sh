#!/usr/bin/env bash
# test [--large] [CTEST_ARGS...]: builds and runs the tests, or only the slow ones.
# shellcheck source=cmake/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

want libxxhash-dev catch2
if [[ ${1-} == --large ]]; then
  configure dev -DINKLING_LARGE_TESTS=ON
  set -- --label-regex large "${@:2}"
else
  configure dev -DINKLING_LARGE_TESTS=OFF
fi
compile dev
run_tests dev "$@"
