#!/usr/bin/env bash
# sanitize [NAME...]: runs the tests under the sanitizers.
# shellcheck source=cmake/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

export UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1

sanitize_asan() { test_preset asan; }
sanitize_tsan() { test_preset tsan; }

need clang-19 libclang-rt-19-dev llvm-19
run_steps sanitize "asan tsan" "$@"
