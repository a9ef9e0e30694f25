#!/usr/bin/env bash
# Runs docs/examples/group_by. $1 is the folder of built examples.
# shellcheck source=tests/examples/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

query=(--by page --distinct user --percentiles latency --top country)

# gives TABLE ARGS...: its output is TABLE, in which | stands for a tab.
gives() {
  "$program" "${@:2}" <"${input:-/dev/null}" | tr '\t' '|' >out || fail "${*:2} failed"
  [[ $(<out) == "$1" ]] || fail "${*:2} gave: $(<out)"
}

prints 'p99(latency)' --threads 2 2>/dev/null
[[ $(wc -l <out) == 9 ]] || fail "the generated run must have 8 pages"
prints --percentiles --help

# Several chunks, against the exact answers.
"$program" --write-rows 120000 --groups 300 >rows.csv
"$program" rows.csv "${query[@]}" --bounds --threads 1 >one
"$program" rows.csv "${query[@]}" --bounds --threads 3 | cmp - one || fail "the threads changed the answers"
"$program" rows.csv "${query[@]}" --bounds --threads 2 --timing 2>err | cmp - one || fail "--timing changed the answers"
grep -q 'Aggregated in' err || fail "--timing printed no time"
tail -n +2 rows.csv | LC_ALL=C sort -t, -k1,1 -k3,3n | awk -F, '
  NR == FNR { latency[$1, ++rows[$1]] = $3; users[$1] += !seen[$1, $2]++; home[$1] += $4 == "US"; next }
  FNR > 1 {
    split($0, cell, "\t"); page = cell[1]; split(cell[3], count, /[][, ]+/); split(cell[4], median, /[][, ]+/)
    exact = latency[page, int((rows[page] + 1) / 2)]
    # A count this small is off only where two users share a 26-bit token.
    if (cell[2] != rows[page] || (count[1] - users[page]) ^ 2 > 1 || exact < median[2] * 0.99999 ||
        exact > median[3] * 1.00001 || index(cell[7], "US (" home[page] ")") != 1) { print; wrong = 1 }
    ++checked
  }
  END { exit wrong || checked != 300 }' - one || fail "those answers are wrong"

# One table, in each of the forms that it may be saved in.
expected='page|rows|distinct(user)|p0(latency)|p100(latency)|top(country)
|1|1|0|0|NZ (1)
a, "b"|3|2|-1.5|20|US (2), DE (1)
c\x0ad|1|0|||'
small=("${query[@]}" --at '0,100' --null NA)
printf '%s\n' 'page,user,latency,country' '"a, ""b""",ann,20,US' '"a, ""b""",5" bob,-1.5,DE' '"a, ""b""",ann,,US' \
  $'"c\nd",NA,NA,' ',eve,0,NZ' >small.csv
gives "$expected" small.csv "${small[@]}"
piped small.csv gives "$expected" "${small[@]}"
for delimiter in $'\t' ';' ' , '; do
  sed "s/a, /a@/; s/,/$delimiter/g; s/a@/a, /" small.csv >other
  gives "$expected" other "${small[@]}"
done
{ printf '\xef\xbb\xbf\r\n' && sed '/^"c$/!s/$/\r/' small.csv && printf ',,,\r\n\r\n'; } | gzip >windows.gz
gives "$expected" windows.gz "${small[@]}"
cat small.csv small.csv >joined
gives $'rows|distinct(user)\n10|3' joined --distinct user --null NA
gives $'rows|distinct(user)\n10|3' small.csv windows.gz --distinct user --null NA
gives $'user|country|rows\n||1\n5" bob|DE|1\nann|US|2\neve|NZ|1' small.csv --by user --by country --null NA
printf 'name\nname\n"x\x1b[2J' >lone
gives $'name|rows\n"x\\x1b[2J|1\nname|1' lone --by name --no-quotes
head -n 1 small.csv >header
gives 'page|rows' header --by page
gives $'rows|distinct(user)\n0|0' header --distinct user

# Quoted line breaks must not be cut where a chunk ends.
awk 'BEGIN { print "note,size"; for (row = 0; row < 150000; ++row) print "\"a\n\"\"b\"\",\nc\",5\" disk" }' >notes.csv
gives $'note|size|rows\na\\x0a"b",\\x0ac|5" disk|150000' notes.csv --by note --by size --threads 3
echo 'one,field,more' >>notes.csv
refuses 'notes.csv: line 450002: the header has 2 fields, and this row has 3' notes.csv --by note

refuses 'small.csv: line 5: "NA" is not a number' small.csv "${query[@]}"
for number in '"1,5"' nan 1e999 12ms; do
  printf 'n\n%s\n' "$number" >number
  refuses 'line 2' number --percentiles n
done
refuses 'line 3: a quote is not closed' lone --by name
printf 'a\n"b" c\n' >stray
refuses '--no-quotes' stray --by a
refuses 'has no column "pages"' small.csv --by pages
printf 'a,a\n1,2\n' >twice
refuses 'more than one column "a"' twice --by a
: >nothing
refuses 'nothing: is empty' nothing --by a
iconv -t UTF-16 small.csv >wide
refuses 'UTF-16' wide --by page
tr '\n' '\r' <small.csv >mac
refuses 'CR alone' mac --by page
spoil_gzip windows.gz
refuses 'cut short' cut.gz --by page
refuses 'missing' small.csv missing --by page
refuses 'name a column' small.csv
piped small.csv refuses 'name a column'
refuses 'give a file' --by page
refuses '0 to 100' small.csv --percentiles latency --at 101
refuses '--threads' --threads 0
refuses '--groups' --write-rows 1 --groups -1
