#!/usr/bin/env bash
# plots [STEP...]: measures the data of the manual's plots again, and redraws them in docs/plots.
# shellcheck source=cmake/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

plots=$root/docs/plots

plots_filters() {
  want libbenchmark-dev
  configure bench-plain
  compile bench-plain --target filter_map
  local mode
  for mode in space time; do
    "$build/bench-plain/bench/filter_map" "$mode" >"$build/filter_$mode.tsv"
    mv "$build/filter_$mode.tsv" "$plots"
  done
}

plots_accuracy() {
  need python3
  mkdir -p "$build"
  bash "$root/cmake/scripts/audit.sh" >"$build/audit.tsv"
  python3 "$plots/reduce_audit.py" <"$build/audit.tsv"
}

plots_draw() {
  need python3
  python3 "$plots/draw_filters.py"
  python3 "$plots/draw_accuracy.py"
}

run_steps plots "filters accuracy draw" "$@"
