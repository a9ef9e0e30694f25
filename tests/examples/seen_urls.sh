#!/usr/bin/env bash
# Runs docs/examples/seen_urls. $1 is the folder of built examples.
# shellcheck source=tests/examples/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

urls() { seq "$1" "$2" | sed 's|^|https://example.org/|'; }

"$program" >output
grep -q '100000: 40000 new' output || fail "the generated run miscounts"
grep -q 'day 7: 100 due' output || fail "a page expired early"
grep -q 'day 8: 400 due' output || fail "the first day's pages did not expire"

urls 1 30000 >first
urls 20001 50000 >second
"$program" state first first >output 2>errors
cmp output first || fail "the first run must print each URL once"
"$program" state - <second >output 2>errors
urls 30001 50000 | cmp - output || fail "a restart must print just the new URLs"
grep -q 'stages 3' errors || fail "the set did not grow"

printf '\xef\xbb\xbfhttps://example.org/1\r\n\r\nhttps://example.org/\x1b[2J\r\n' >windows
[[ $("$program" state windows 2>errors) == 'https://example.org/\x1b[2J' ]] || fail "BOM, CRLF or an escape leaks"

# The file size limit kills the program in the middle of saving.
cp state before
urls 50001 50003 >third
if { (ulimit -c 0 -f 16 && exec "$program" state third) >output; } 2>errors; then fail "the save was not cut short"; fi
cmp state before || fail "a crash damaged the state"
"$program" state first second third 2>errors | cmp - third || fail "a crash lost URLs"

cp state before
printf 'https://example.org/new\n\0\1' >binary
refuses 'binary' state binary
refuses 'missing' state missing
refuses 'usage' state
refuses 'usage' --help first
cmp state before || fail "a failed run changed the state"

head -c 1000 before >state
refuses 'cut short' state first
[[ $(wc -c <state) -eq 1000 ]] || fail "a damaged state was overwritten"
refuses 'not an inkling frame' second first

cat before before >joined
refuses 'holds more than a set' joined third
cp "$golden/hyperloglog_dense.inkl" theirs
refuses 'theirs: ' theirs third
cmp theirs "$golden/hyperloglog_dense.inkl" || fail "another program's frame was overwritten"

: >nothing
gzip -c first >first.gz
"$program" fresh nothing first.gz 2>errors | cmp - first || fail "an empty or a gzipped file was misread"
syncs_before_renaming fresh third
piped first refuses 'usage'
