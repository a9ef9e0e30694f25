#!/usr/bin/env bash
# Goes both ways against Datadog's Python library.
# shellcheck source=tests/interop/live/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need_python
build datadog_client
theirs() { python "$live/datadog_peer.py" "$@"; }

# With 2,001 values, both sides' definitions of each quantile pick the same one.
values() { seq -f '%.1f' -300.5 -1.5 && seq 201 | sed 's/.*/0/' && seq -f '%.1f' 1.5 1500.5; }
later_values() { seq -f '%.1f' 1000.5 2999.5; }

wanted=$(values | theirs logarithmic logarithmic.bin)
expect "the same values give the same answers" "$(values | ./datadog_client ours.bin)" "$wanted"
expect "it reads ours" "$(theirs logarithmic out.bin ours.bin </dev/null)" "$wanted"
expect "we read its own" "$(./datadog_client again.bin logarithmic.bin </dev/null)" "$wanted"
expect_same_file "every bin agrees" again.bin ours.bin
values | theirs offset offset.bin >/dev/null
expect "we read its own with an index offset" "$(./datadog_client out.bin offset.bin </dev/null)" "$wanted"

wanted=$({ values && later_values; } | theirs logarithmic out.bin)
expect "it merges ours with its own" "$(later_values | theirs logarithmic out.bin ours.bin)" "$wanted"
expect "we merge its own with ours" "$(later_values | ./datadog_client out.bin logarithmic.bin)" "$wanted"

wanted=$(theirs logarithmic empty.bin </dev/null)
expect "we read an empty one" "$(./datadog_client ours.bin empty.bin </dev/null)" "$wanted"
expect "it reads an empty one" "$(theirs logarithmic out.bin ours.bin </dev/null)" "$wanted"

for kind in linear cubic; do
  { values | theirs "$kind" "$kind.bin" && ./datadog_client out.bin "$kind.bin" </dev/null; } >answers.txt
  expect "$kind bins: our answers are within twice the accuracy of its" "$(awk '
    NR == 1 { split($0, its) }
    NR == 2 { for (i = 1; i <= NF; i++) near += ($i - its[i]) ^ 2 <= (0.0202 * its[i]) ^ 2; print near }' answers.txt)" 5
done

if writing_fixtures; then
  mkdir -p "$fixtures/datadog"
  cp {logarithmic,offset,empty,linear,cubic}.bin "$fixtures/datadog/"
fi
