#!/usr/bin/env bash
# demo [ARGS...]: builds log_report and runs it.
# shellcheck source=cmake/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

mkdir -p "$build"
(
  if has flock; then flock 9; fi # two demos in one pipeline must not build at once
  configure demo
  compile demo --target log_report
) 9>"$build/demo.lock"
exec "$build/demo/examples/log_report" "$@"
