#!/usr/bin/env bash
# Runs the block_list example as a user would. $1 is the folder of built examples.
# shellcheck source=tests/examples/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

prints "blocked 200000 of them"

seq -f 'bad%g.example' 1 5000 >list
seq -f 'good%g.example' 1 5000 >others
prints "5000 distinct entries" build filter list list
"$program" check filter list | cmp - list
"$program" check --no-verify filter <list >out
cmp out list
# 0.08 false positives are expected; five or more come for 2 lists in 10^8.
(($("$program" check filter others | wc -l) < 5)) || fail "too many false positives"

# Order, blank lines, trailing blanks, CRLF and a byte-order mark change nothing.
{
  printf '\xef\xbb\xbf'
  sort -r list | awk '{ printf "%s \t\r\n\r\n  \n", $0 }'
} | "$program" build same - >/dev/null
cmp filter same

printf 'red\033[31m\n' >escapes
prints "1 distinct entries" build small escapes
prints 'red\x1b[31m' check small escapes

: >nothing
prints "0 distinct entries" build none nothing
[[ -z $("$program" check none list) ]] || fail "an empty list blocked something"

head -c 5000 filter >short
{
  cat short
  printf 'damage'
  tail -c +5007 filter
} >damaged
refuses "cut short" check --no-verify short list
refuses "checksum" check damaged list
prints "bad" check --no-verify damaged list
refuses "not an inkling frame" check list list
refuses "is empty" check nothing list
refuses "missing" check missing list
refuses "usage" build filter
refuses "usage" check

# A failed build loses neither the filter nor, with swapped arguments, the list.
refuses "missing" build filter list missing
cmp filter same
refuses "is not a filter" build list others
"$program" check filter list | cmp - list

# Nor does it replace another program's frame, or a filter that has more after it.
cat filter filter >joined
for other in joined "$golden/hyperloglog_dense.inkl"; do
  cp "$other" theirs
  refuses "is not a filter" build theirs list
  cmp theirs "$other"
done
syncs_before_renaming build filter list

gzip -c list >list.gz
prints "5000 distinct entries" build same nothing list.gz
cmp filter same
spoil_gzip list.gz
refuses "cut.gz: its gzip data is cut short" build same cut.gz
refuses "damaged.gz: its gzip data is damaged" build same damaged.gz
cmp filter same
piped list.gz refuses "gzipped in a pipe" check filter
piped list refuses "usage"
