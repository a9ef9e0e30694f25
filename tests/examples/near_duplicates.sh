#!/usr/bin/env bash
# Runs the near_duplicates example as a user would. $1 is the folder of built examples.
set -euo pipefail

program=$(cd "$1" && pwd)/near_duplicates
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "near_duplicates: $*" >&2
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
