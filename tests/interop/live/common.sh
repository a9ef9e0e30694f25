# shellcheck shell=bash
# What the live checks share. A script sources this first, and so runs in a scratch folder that is removed at its end.
#   $live      this folder           $fixtures  the folder of the fixtures, one folder a format
#   $root      the project           $work      the scratch folder
# CXX and CXXFLAGS pick the compiler; installed environments are kept in INKLING_INTEROP_CACHE.
set -euo pipefail

live=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$live/../../.." && pwd)
# shellcheck disable=SC2034 # for the scripts that source this
fixtures=$root/tests/interop/fixtures
cache=${INKLING_INTEROP_CACHE:-$root/build/interop}
mode=${1:-}

fail() {
  echo "error: $*" >&2
  exit 1
}

[[ $# -le 1 && ($mode == '' || $mode == --fixtures) ]] || fail "the only option is --fixtures"

# True if this run should rewrite its fixtures.
writing_fixtures() { [[ $mode == --fixtures ]]; }

started=()
# stop_at_exit PID: for a server that the script started.
stop_at_exit() { started+=("$1"); }

clean_up() {
  local pid
  for pid in ${started[@]+"${started[@]}"}; do
    kill "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
  rm -rf "$work"
}

work=$(mktemp -d)
trap clean_up EXIT
cd "$work"

# need_debian COMMAND_OR_FILE PACKAGE...: installs the packages unless the command or file is there.
need_debian() {
  local wanted=$1 as_root=()
  shift
  if command -v "$wanted" >/dev/null || [[ -e $wanted ]]; then
    return
  fi
  command -v apt-get >/dev/null || fail "$wanted is missing; install it (on Debian: $*)"
  ((EUID == 0)) || as_root=(sudo)
  echo "installing $*"
  ${as_root[@]+"${as_root[@]}"} apt-get update -qq
  ${as_root[@]+"${as_root[@]}"} env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
}

# need_conda NAME PACKAGE...: makes an environment from conda-forge once, puts it on the PATH, and sets $environment.
need_conda() {
  environment=$cache/$1
  shift
  if [[ ! -f $environment/packages.txt || $(<"$environment/packages.txt") != "$*" ]]; then
    command -v micromamba >/dev/null || fail "micromamba is missing; it installs $* from conda-forge"
    echo "installing $*"
    micromamba create --quiet --yes --prefix "$environment" --override-channels --channel conda-forge "$@"
    echo "$*" >"$environment/packages.txt"
  fi
  PATH=$environment/bin:$PATH
}

# build NAME: compiles NAME.cpp from this folder into ./NAME.
build() {
  local flags
  read -ra flags <<<"-O1 ${CXXFLAGS:-}"
  "${CXX:-c++}" -std=c++20 "${flags[@]}" -I"$root/include" -I"$root/tests" "$live/$1.cpp" -o "$work/$1"
}

# expect WHAT FOUND WANTED. An empty answer never passes: it is what a command that failed leaves.
expect() {
  [[ -n $2 && $2 == "$3" ]] || fail "$1: found '$2', wanted '$3'"
  echo "ok: $1"
}

# expect_same_file WHAT FILE FILE
expect_same_file() {
  cmp "$2" "$3" || fail "$1"
  echo "ok: $1"
}
