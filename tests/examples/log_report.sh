#!/usr/bin/env bash
# Runs log_report, from the folder $1, on logs as people really have them.
set -euo pipefail
program=$(cd "$1" && pwd)/log_report
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "FAILED: $1" >&2; cat out >&2; exit 1; }
run() { "$program" "$@" >out 2>&1 || fail "log_report $*"; }
says() { grep -qE -- "$1" out || fail "expected: $1"; }
refuses() { if "$program" "${@:2}" >out 2>&1; then fail "accepted: ${*:2}"; fi; says "$1"; }
answers() { grep -vE '^(Speed|Memory)' out; }
line() { printf '%s - - [17/May/2015:10:05:03 +0000] "GET %s HTTP/1.1" 200 %s' "$@"; }

"$program" --write-log 60000 >big.log
run --exact --threads 3 --path /articles/1 --path /absent big.log
tr -d , <out | awk '$4 ~ /^[0-9]+$/ && $1 ~ /^[0-9]+$/ { rows++; if ($4 < $2 || $4 > $3) bad++ } END { exit bad || rows < 20 }' ||
  fail "an exact answer is outside its bounds"
says "^ +60,000 +60,000 +60,000 +60,000  requests"
says " $(cut -d' ' -f1 big.log | sort -u | wc -l | sed -E 's/([0-9]{3})$/,\1/')  distinct clients"
says "SIMD path: (scalar|neon|avx2|avx512)"

# Days roll up without the logs, and standard input is a file like any other.
run --top 0 big.log; answers >whole
head -n 20000 big.log | run --save monday -
tail -n 40000 big.log | run --save tuesday -
run --top 0 --load monday tuesday; answers | diff - whole || fail "the roll-up differs"
head -c 100 monday >short; refuses "short is not a whole summary" --load short
refuses "will not replace" --save big.log big.log
refuses "needs a file" --save - big.log
{ "$program" --top 1000 --save piped big.log || true; } | true
run --top 0 --load piped; answers | diff - whole || fail "a reader that left early cost the summary"
(trap '' XFSZ; ulimit -f 8; refuses "monday: File too large" --save monday big.log; says "60,000  requests")
[[ -z $(compgen -G "monday.partial*") ]] || fail "a failed save left its partial file"
run --load monday; says "20,000  requests"
line INKLING-PC / 1 >host.log; run host.log; refuses "will not replace" --save host.log big.log
refuses "give it after --load" monday
refuses "cannot go with --load" --exact --load monday

{ line 10.0.0.1 /a 10; echo; line 2001:db8::1 '/q?\"x\"' -; echo ' "-" "agent \"x\""'; line 10.0.0.1 /a 30; printf ' "-" "cut'; } >clean.log
run clean.log; answers >whole
says '^ +3 +3 +3  requests'; says '^ +2 +2 +[23]  distinct clients'; says '^ +1 +1 +1  /q\?\\"x\\"$'; says '^ +2 +2 +2  responses'
{ printf '\xef\xbb\xbf'; sed 's/$/\r\n\r/' clean.log; } >windows.log
run windows.log; answers | diff - whole || fail "CRLF, a byte-order mark or blank lines changed the answers"

{ line a $'/\e[2J' 1; printf '\n\nnot a log\a\n'; line b "/$(head -c 3000000 /dev/zero | tr '\0' x)" 1; echo; line c /last 1; } >odd.log
run odd.log
says '^ +2 +2 +2  requests'; says '1 unreadable, 1 over 1 MiB'; says 'line 3 of odd.log: not a log\\x07'; says '/\\x1b\[2J'

echo '{"client": "a"}' >log.json; refuses "JSON" log.json
tr '\n' '\r' <clean.log >mac.log; refuses "CR alone" mac.log
echo '[Sun May 17 10:05:03 2015] [error] gone' >error.log; refuses "not Common or Combined" clean.log error.log
: >empty.log; refuses "it is empty" empty.log
refuses "missing.log: No such file" empty.log missing.log
refuses "given twice" - - <clean.log
refuses "from 1 to 256" --threads 0
refuses "unknown option" --fast
