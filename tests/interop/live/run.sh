#!/usr/bin/env bash
# Goes both ways against the real programs: run.sh [--fixtures] [NAME...]
# Runs NAME.sh from this folder for each NAME, or all of them. With --fixtures, each also rewrites its fixtures.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
known=()
for script in "$here"/*.sh; do
  name=$(basename "$script" .sh)
  [[ $name == run || $name == common ]] || known+=("$name")
done
usage="usage: run.sh [--fixtures] [NAME...], where NAME is one of: ${known[*]}"

options=()
names=()
for argument in "$@"; do
  if [[ $argument == --fixtures ]]; then
    options=(--fixtures)
  elif [[ $argument == --help || $argument == -h ]]; then
    echo "$usage"
    exit 0
  elif [[ $argument != *' '* && " ${known[*]} " == *" $argument "* ]]; then
    names+=("$argument")
  else
    printf 'run.sh: unknown argument %q\n%s\n' "$argument" "$usage" >&2
    exit 2
  fi
done
((${#names[@]} > 0)) || names=("${known[@]}")

failed=()
for name in "${names[@]}"; do
  echo "== $name"
  bash "$here/$name.sh" ${options[@]+"${options[@]}"} || failed+=("$name")
done
if ((${#failed[@]} > 0)); then
  echo "failed: ${failed[*]}" >&2
  exit 1
fi
echo "passed: ${names[*]}"
