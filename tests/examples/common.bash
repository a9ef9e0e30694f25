# What the examples' tests share. NAME.sh sources it, and so runs the example NAME, from the folder $1, in a scratch
# folder.
set -euo pipefail

name=$(basename "$0" .sh)
program=$(cd "$1" && pwd)/$name
# shellcheck disable=SC2034
golden=$(cd "$(dirname "${BASH_SOURCE[0]}")/../golden" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "$name: $*" >&2
  exit 1
}

# prints WORDS ARGS...: it succeeds, and its output has WORDS.
prints() {
  "$program" "${@:2}" >out <"${input:-/dev/null}" || fail "${*:2} failed"
  grep -qF -- "$1" out || fail "${*:2} did not print '$1': $(cat out)"
}

# refuses WORDS ARGS...: it exits with 1, and its message has WORDS.
refuses() {
  local status=0
  "$program" "${@:2}" >out 2>err <"${input:-/dev/null}" || status=$?
  [[ $status == 1 ]] || fail "${*:2} gave status $status"
  grep -qF -- "$1" err || fail "${*:2} did not say '$1': $(cat err)"
}

# piped FILE prints|refuses WORDS ARGS...: the same, with FILE coming through a pipe.
piped() { input=/dev/stdin "${@:2}" < <(cat "$1"); }

# A copy of the gzip file $1 that is cut short, in cut.gz, and one with a wrong checksum, in damaged.gz.
spoil_gzip() {
  head -c -20 "$1" >cut.gz
  { head -c -8 "$1" && printf 'crc!' && tail -c 4 "$1"; } >damaged.gz
}

# syncs_before_renaming ARGS...: the new file is synced, then renamed, and then its folder is synced.
syncs_before_renaming() {
  if ! strace -o /dev/null true 2>/dev/null; then
    echo "not checked, since strace is missing or may not trace: syncing before the rename"
    return
  fi
  ASAN_OPTIONS=detect_leaks=0 strace -y -o calls -e 'trace=/^(fsync|rename.*)$' "$program" "$@" >out 2>err </dev/null
  [[ $(<calls) == fsync*.partial-*rename*.partial-*fsync* ]] || fail "$* did not sync, rename and sync: $(<calls)"
}
