#!/usr/bin/env bash
# Runs docs/examples/seen_urls. $1 is the folder of built examples.
set -euo pipefail

program=$(cd "$1" && pwd)/seen_urls
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "seen_urls.sh: $*" >&2
  exit 1
}

# refused WORDS ARGS...: the program fails, and its message has WORDS.
refused() {
  local words=$1
  shift
  if "$program" "$@" >output 2>errors; then fail "accepted: $*"; fi
  grep -q "$words" errors || fail "no \"$words\" in: $(cat errors)"
}

urls() { seq "$1" "$2" | sed 's|^|https://example.org/|'; }

"$program" >output
grep -q '100000: 40000 new' output || fail "the generated run miscounts"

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
refused 'binary' state binary
refused 'missing' state missing
refused 'usage' state
refused 'usage' --help first
cmp state before || fail "a failed run changed the state"

head -c 1000 before >state
refused 'cut short' state first
[[ $(wc -c <state) -eq 1000 ]] || fail "a damaged state was overwritten"
refused 'not an inkling frame' second first
