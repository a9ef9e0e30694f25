#!/usr/bin/env bash
# Runs the near_duplicates example as a user would. $1 is the folder of built examples.
# shellcheck source=tests/examples/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

prints "10 of 2010 files"
grep -q 'edited-200.document-200$' out || fail "a planted copy was missed"

# The files are longer than one read, and the copy's pieces break elsewhere.
mkdir -p files/deeper none
seq -f 'line %g of the report' 1 5000 >files/a
{
  printf '\xef\xbb\xbf'
  awk '{ printf "%s\r\n", $0 }' files/a
} >files/b
tail -n +100 files/a >files/deeper/c
seq -f 'something else: %g' 1 5000 >files/d
: >files/empty1
printf ' \n' >files/empty2
printf 'hi' >files/short1
printf 'hi\n' >$'files/short2\033[31m'
ln -s a files/link

prints "3 of 8 files" files
prints $'100%\tfiles/b\tfiles/a' files
prints $'%\tfiles/deeper/c\tfiles/a' files
prints 'files/short2\x1b[31m' --threshold 100 files
prints "0 of 0 files" none

refuses "is not a folder" files/a
refuses "is not a folder" missing
refuses "from 1 to 100" --threshold 0.8 files
refuses "usage" --threshold
refuses "usage" files none
piped files/a refuses "usage"

mkdir packed
cp files/a packed/a
gzip -c files/a >packed/b.gz
prints $'100%\tpacked/b.gz\tpacked/a' packed
spoil_gzip packed/b.gz
mv cut.gz packed
refuses "cannot read packed/cut.gz: its gzip data is cut short" packed
