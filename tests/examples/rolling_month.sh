#!/usr/bin/env bash
# Runs rolling_month, from the folder $1.
set -euo pipefail
program=$1/rolling_month
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

[[ $("$program" </dev/null | tail -n 1) == *"trending:  eclipse "*"  weather "* ]]

for day in $(seq -w 1 35); do printf 'always\r\nonly-%s\n' "$day" >"$work/$day"; done
[[ $("$program" "$work"/* | tail -n 1) == "day 35: 2"*" today, 31"*" in 30 days; trending:  always "* ]]

[[ $("$program" "$work" 2>&1 || echo refused) == *"is a folder"*refused ]]

[[ $(seq 7 | "$program") == "day 1: 7"* ]]
: >"$work/empty"
seq 7 | gzip >"$work/day.gz"
[[ $("$program" "$work/empty" "$work/day.gz") == "day 1: 0"*$'\nday 2: 7'* ]]
