#!/usr/bin/env bash
# Runs the reconcile_lines example as a user would. $1 is the folder of built examples.
set -euo pipefail

program=$(cd "$1" && pwd)/reconcile_lines
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "reconcile_lines: $*" >&2
  exit 1
}

# prints WORDS ARGS...: it succeeds, and its output has WORDS.
prints() {
  "$program" "${@:2}" >out </dev/null || fail "${*:2} failed"
  grep -qF -- "$1" out || fail "${*:2} did not print '$1': $(cat out)"
}

# refuses WORDS ARGS...: it exits with 1, and its message has WORDS.
refuses() {
  local status=0
  "$program" "${@:2}" >out 2>err </dev/null || status=$?
  [[ $status == 1 ]] && grep -qF -- "$1" err || fail "${*:2} gave status $status and no '$1': $(cat err)"
}

prints "10 lines differ"

seq -f 'record %g' 1 50000 >ours
seq -f 'record %g' 301 50700 >theirs
prints "1000 lines differ" ours theirs
prints "for sets of $(($(wc -c <ours))) and $(($(wc -c <theirs))) bytes" ours theirs
sed -n 's/^< //p' out | cmp - <(head -n 300 ours | LC_ALL=C sort)
sed -n 's/^> //p' out | cmp - <(tail -n 700 theirs | LC_ALL=C sort)
sent=$(sed -n 's/.* Sent \([0-9]*\) bytes.*/\1/p' out)
((sent > 10000 && sent < 50000)) || fail "sent $sent bytes for a difference of 12 KB"

# Order, repeats, blank lines, CRLF and a byte-order mark change nothing.
{
  printf '\xef\xbb\xbf'
  sort -r ours ours | awk '{ printf "%s\r\n\r\n", $0 }'
} | "$program" ours - >out
grep -q "^0 lines differ" out || fail "the same lines differ: $(head -n 3 out)"

: >nothing
printf 'red\033[31m\n' >escapes
prints "0 lines differ" nothing nothing
prints '> red\x1b[31m' nothing escapes

printf 'a\0b\n' >binary
refuses "binary" ours binary
refuses "missing" ours missing
refuses "missing" missing theirs
refuses "usage" ours
refuses "usage" - -
