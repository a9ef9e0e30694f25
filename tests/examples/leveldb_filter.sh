#!/usr/bin/env bash
# Runs docs/examples/leveldb_filter, which fills a real database. $1 is the folder of built examples.
# shellcheck source=tests/examples/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
export TMPDIR=$scratch

# These values give filters of about 48, 36 and 30 keys.
for value_bytes in 70 100 125; do
  prints 'cut short, it still found 20000' 10 "$value_bytes"
  grep -q '^inkling.*found 20000 of 20000 stored keys and 0 others' out || fail "keys were lost: $(<out)"
  # The smallest of these tables has 10 bits a key, for a rate of 0.9%. Five standard errors add 0.35%.
  awk '/^inkling/ { exit !($2 >= 28 && $2 <= 50 && $6 >= 9 && $6 <= 12 && $10 > 0 && $10 <= 1.25) }' out ||
    fail "too many bits or false positives: $(<out)"
done
[[ $(ls) == out ]] || fail "it left files behind: $(ls)"

refuses 'from 1 to 48' 0
refuses usage 1 2 3
