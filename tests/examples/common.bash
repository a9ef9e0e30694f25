# What the examples' tests share. NAME.sh sources it, and so runs the example NAME, from the folder $1, in a scratch
# folder.
set -euo pipefail

name=$(basename "$0" .sh)
program=$(cd "$1" && pwd)/$name
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "$name: $*" >&2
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
  [[ $status == 1 ]] || fail "${*:2} gave status $status"
  grep -qF -- "$1" err || fail "${*:2} did not say '$1': $(cat err)"
}
