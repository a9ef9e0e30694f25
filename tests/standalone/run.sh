#!/usr/bin/env bash
# run.sh SOURCE COMPILER [FLAGS...]: one test of standalone/, which must build and run, or of compile_fail/, which the
# compiler must refuse. EMULATOR runs the program, if it is set. Comment lines in SOURCE steer the test:
#   // flags: -fno-rtti     more compiler flags
#   // needs: simde/x.h     skipped where that header is missing
#   // expect: REGEX        the program, which may then abort, or the compiler must print a match
set -euo pipefail
export LC_ALL=C

source=$1
directive() { sed -n "s|^// $1: ||p" "$source"; }
read -ra flags <<<"$(directive flags | xargs)"
read -ra emulator <<<"${EMULATOR-}"
compiler=("${@:2}" "${flags[@]}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# finish STATUS MESSAGE
finish() {
  echo "$2"
  exit "$1"
}

# matches_expected OUTPUT
matches_expected() {
  local pattern
  echo "$1"
  [[ -n $(directive expect) ]] || finish 1 "$source has no '// expect: REGEX' line"
  while read -r pattern; do
    [[ $1 =~ $pattern ]] || finish 1 "the output does not match: $pattern"
  done < <(directive expect)
}

if [[ $source == */compile_fail/* ]]; then
  if output=$("${compiler[@]}" -w -fsyntax-only "$source" 2>&1); then finish 1 "the compiler accepted it"; fi
  matches_expected "$output"
  exit
fi

for header in $(directive needs); do
  "$2" -xc++ -E -include "$header" /dev/null &>/dev/null || finish 77 "skipped: <$header> is not installed"
done
if [[ " ${flags[*]}" == *" -m"* ]] && { [[ -n ${EMULATOR-} ]] || ! "$2" "${flags[@]}" -xc++ -E /dev/null &>/dev/null; }; then
  finish 77 "skipped: ${flags[*]} is not for this compiler or CPU"
fi

"${compiler[@]}" "$source" -o "$work/test.exe"
if [[ -n $(directive expect) ]]; then
  matches_expected "$("${emulator[@]}" "$work/test.exe" 2>&1)"
else
  "${emulator[@]}" "$work/test.exe"
fi
