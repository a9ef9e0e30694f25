#!/usr/bin/env bash
# Runs log_report, from the folder $1, on the same 1,000 requests from 220 clients, as servers and tools write them.
# shellcheck source=tests/examples/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
program=${program%_formats}

# log FIELDS [STATUS]: in FIELDS, @ stands for a client's number and # for the line's.
log() {
  awk -v fields="$1" -v status="${2:-200}" 'BEGIN {
    for (n = 1; n <= 1000; n++) {
      start = fields; gsub(/@/, n % 220 + 1, start); gsub(/#/, 10000 + n, start)
      printf "%s [17/May/2015:10:05:03 +0000] \"GET /page/%d HTTP/1.1\" %s %d \"-\" \"x [y] \\\"z\"\n", start, n % 7, status, n
    }
  }'
}
answers() { "$program" --threads 2 --exact "$@" | grep -vE '^(Speed|Memory)'; }
# reads WHAT: the log on standard input gives the answers of the plain one.
reads() { answers - | diff - expected >&2 || fail "misread: $1"; }

log '192.0.2.@ - -' >plain.log
answers plain.log >expected
grep -qE '^ +220 +220 +22[01] +220  distinct clients' expected || fail "not 220 clients: $(<expected)"
grep -qE '^( +1,000){4}  requests' expected || fail "not 1,000 requests: $(<expected)"

for client in '192.0.2.@' '2001:db8::@' '2a00:1:2:3:4:5:6:@' '::ffff:192.0.2.@' 'host-@.example.org'; do
  log "$client - -" >all.log
  head -n 500 all.log >a
  tail -n 500 all.log >access.log.1
  grep GET a access.log.1 | reads "grep over two files of $client"
  grep -n GET a access.log.1 | reads "grep -n over two files of $client"
  grep -n GET all.log | reads "grep -n of $client"
  awk '{ print NR * 5 ":" $0 }' all.log | reads "line numbers up to 5,000 before $client"
  for prefix in 'example.com:443 ' '2015-05-17T10:05:03.#Z\t' 'May 17 10:05:03 10.0.0.9 nginx[#]: ' 'web-1  | ' \
    '\033[36mweb-1 | \033[0m' '2015-05-17T10:05:03.#Z stdout F ' '[pod/web-#/nginx] ' '<134>1 # web nginx - - - '; do
    log "$prefix$client - -" | reads "$prefix$client"
  done
done
for fields in 'example.com 192.0.2.@ -' 'example.com 2001:db8::@ user#' '10.0.0.9:80 192.0.2.@ - -' \
  '192.0.2.@:# - -' '[2001:db8::@]:# - -' '2001:db8::@:# - -' 'host-@.example.org:# - -' \
  '192.0.2.@, 10.0.0.1 - -' '192.0.2.@,10.0.0.1,10.0.0.2 - -' 'unknown, 2001:db8::@, 10.0.0.1 - -' \
  '"192.0.2.@:#, 10.0.0.1" - -' 'example.com:80 192.0.2.@, 10.0.0.1 - user#' '192.0.2.@ - - -' \
  '192.0.2.@ ident# user#' '192.0.2.@ example.com -' '192.0.2.@ - Mary Ann #' 'host-@.example.org - Mary Ann #'; do
  log "$fields" | reads "$fields"
done
log '192.0.2.@ - -' - | reads "a status of -"

# Where either of two fields could be the client, it does not guess.
for fields in '192.0.2.@ 10.0.0.1 - -' '192.0.2.@ example.com - -' 'example.com host-@.example.org -' \
  '192.0.2.@ (10.0.0.1) - -' 'web nginx: message repeated 3 times: [ 192.0.2.@ - -'; do
  log "$fields" >unclear.log
  refuses "unclear.log has no readable line: it is unclear which field is the client" unclear.log
done

log '- - -' >unknown.log
answers unknown.log plain.log >out
grep -qE '^( +2,000){4}  requests' out || fail "requests of unknown clients were lost: $(<out)"
grep -qE ' 220  distinct clients' out || fail "- passed for a client: $(<out)"

printf 'a - - [time] "GET /\xe2\x80\xaegpj.exe HTTP/1.1" 200 1\n' >reversed.log
prints '/\xe2\x80\xaegpj.exe' reversed.log
