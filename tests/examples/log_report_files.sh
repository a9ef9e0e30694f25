#!/usr/bin/env bash
# Runs log_report, from the folder $1, on rotated logs and pipes, and has it save over other files.
# shellcheck source=tests/examples/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"
program=${program%_files}

answers() { "$program" --top 0 --exact "$@" | grep -vE '^(Speed|Memory)'; }
same() { diff - expected >&2 || fail "misread: $1"; }

"$program" --write-log 6000 >all
answers all >expected
grep -qE '^( +6,000){4}  requests' expected || fail "not 6,000 requests: $(<expected)"

: >access.log
sed -n 1,1000p all >access.log.1
sed -n 1001,4000p all | gzip >access.log.2.gz
{ sed -n 4001,5000p all | gzip && sed -n 5001,6000p all | gzip; } >access.log.3.gz
gzip </dev/null >access.log.4.gz
echo >access.log.5
answers access.log* | same "rotated logs"

gzip -c all >all.gz
answers <all | same "a redirected file"
answers < <(cat all) | same "a pipe"
answers < <(cat all.gz) | same "a gzipped pipe"
answers <(cat all.gz) | same "a named pipe"
prints "generated log of 2,000,000 lines" --top 0
piped access.log refuses "standard input has no readable line: it is empty" --save made-up
[[ ! -e made-up ]] || fail "an empty pipe saved a summary"
refuses "it is empty, and so are the other logs" access.log access.log.4.gz

spoil_gzip all.gz
refuses "cut.gz: its gzip data is cut short" all cut.gz
[[ ! -s out ]] || fail "a cut file gave a report"
refuses "damaged.gz: its gzip data is damaged" damaged.gz
piped cut.gz refuses "standard input: its gzip data is cut short"
head -c $((256 * 1024)) all | gzip | head -c -8 >no-trailer.gz # it ends just as a read does
refuses "no-trailer.gz: its gzip data is cut short" no-trailer.gz
cat all.gz all >mixed
refuses "mixed: other bytes follow its gzip data" mixed

# Only a summary is replaced: no other frame, not the first frame of a summary, and not a summary with more after it.
prints "6,000  requests" --save summary all
cat summary all >longer
head -c -1 summary >shorter
for other in "$golden/hyperloglog_dense.inkl" "$golden/bloom_filter.inkl" longer shorter; do
  cp "$other" theirs
  refuses "theirs exists and is not a summary" --save theirs all
  cmp theirs "$other"
done

echo mine >summary.partial
chmod 600 summary
ln -s summary latest
prints "1,000  requests" --save latest access.log.1
prints "1,000  requests" --load summary -- access.log
[[ -L latest && $(<summary.partial) == mine ]] || fail "saving replaced a link, or a file beside the summary"
[[ -n $(find summary -perm 600) ]] || fail "saving changed the permissions"
syncs_before_renaming --save summary all
