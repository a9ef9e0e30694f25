#!/usr/bin/env bash
# coexistence [NAME...]: builds inkling beside other libraries' real headers, whose macros and names it must survive.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=cmake/scripts/common.sh
source "$here/../../cmake/scripts/common.sh"

need libxxhash-dev
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
flags=(-std=c++20 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror "-I$root/include" "-I$root/tests")
(cd "$root/include" && find inkling -name '*.hpp' | sort | sed 's/.*/#include <&>/') >all.hpp

# our_code COMPILER FLAGS...: the lines of our own headers, as the preprocessor leaves them.
our_code() {
  "$@" -E -xc++ /dev/null -include all.hpp |
    awk '/^# [0-9]+ "/ { ours = $0 ~ /\/include\/inkling\// } ours && !/^#/ { for (i = 1; i <= NF; i++) print $i }'
}

# after HEADER COMPILER FLAGS...: no macro of HEADER changes a word of ours, even in a template that nobody uses.
# Leaves the command that builds after_macros.cpp in `command`.
after() {
  command=("${@:2}" "${flags[@]}")
  our_code "${command[@]}" >alone
  our_code "${command[@]}" -include "$here/$1" >after
  [[ -s alone ]] || die "found none of our code in the preprocessor's output"
  diff -U 4 alone after || die "a macro of $1 changes our code"
  command+=(-include "$here/$1" -include all.hpp "$here/after_macros.cpp")
}

coexistence_qt() {
  need qtbase5-dev pkg-config
  local qt
  read -ra qt <<<"$(pkg-config --cflags Qt5Core | sed 's/-I/-isystem /g')"
  after qt.hpp "${CXX:-c++}" -fPIC "${qt[@]}"
  "${command[@]}" -lQt5Core -o program
  ./program
}

coexistence_xlib() {
  need libx11-dev
  after xlib.hpp "${CXX:-c++}"
  "${command[@]}" -fsyntax-only
}

coexistence_windows() {
  need g++-mingw-w64-x86-64-posix
  mkdir borrowed # keeps the machine's other headers out
  cp "$(installed_xxhash)" borrowed
  # libstdc++ cannot follow the macros min and max, though Microsoft's library can. So all of it goes first.
  after windows.hpp x86_64-w64-mingw32-g++-posix -isystem borrowed -include bits/stdc++.h
  "${command[@]}" -fsyntax-only
}

# own_xxhash LIBRARY COMPILER FLAGS...: a program that uses xxHash in each way, before and after our header.
own_xxhash() {
  local way order link compiler=("${@:2}" "${flags[@]}")
  echo "${*:2}"
  for way in PLAIN STATIC INLINE IMPLEMENTATION; do
    link=()
    if [[ $way == PLAIN || $way == STATIC ]]; then link=("$1"); fi
    "${compiler[@]}" "-DWAY_$way" -c "$here/own_xxhash_feed.cpp" -o feed.o
    for order in OURS_FIRST OURS_LAST; do
      "${compiler[@]}" "-DWAY_$way" "-D$order" "$here/own_xxhash.cpp" feed.o "${link[@]}" -o program
      ./program || die "$way, $order: the hashes differ"
    done
  done
  # No macro of the inline mode is left behind.
  "${compiler[@]}" -E -dM -DXXH_INLINE_ALL -xc++ /dev/null -include xxhash.h |
    sed -En 's/^#define (XXH\w*).*/#ifdef \1\n#error "\1 leaks"\n#endif/p' >leaks.cpp
  [[ -s leaks.cpp ]] || die "found no macro of xxHash"
  "${compiler[@]}" -fsyntax-only -include inkling/core/detail/xxhash.hpp leaks.cpp
}

coexistence_xxhash() {
  need clang-19 python3
  conda_tools xxhash-0.8.3 --no-deps xxhash=0.8.3
  local newer=$build/tools/xxhash-0.8.3 compiler
  for compiler in g++ clang++-19; do
    own_xxhash -lxxhash "$compiler"
    LD_LIBRARY_PATH=$newer/lib own_xxhash "$newer/lib/libxxhash.so" "$compiler" -isystem "$newer/include"
  done
  # A single header holds one release, and the program may have another.
  bash "$root/cmake/run.sh" single-headers single
  LD_LIBRARY_PATH=$newer/lib own_xxhash "$newer/lib/libxxhash.so" g++ -isystem "$newer/include" -I. \
    '-DOURS="single/tiny_bloom_filter.hpp"'
}

# refuses WORDS COMMAND...
refuses() {
  if "${@:2}" &>messages; then die "${*:2} took the old xxHash"; fi
  tr -s '\n ' ' ' <messages | grep -qE "$1" || die "${*:2} did not say '$1': $(<messages)"
}

# Before 0.8, XXH3 gave other hashes, so saved filters would lose their keys.
coexistence_old_xxhash() {
  conda_tools xxhash-0.7.4 --no-deps xxhash=0.7.4
  local old=$build/tools/xxhash-0.7.4/include
  refuses 'needs xxHash 0.8.1 or later.*found xxHash 0.7.4' \
    "${CXX:-c++}" "${flags[@]}" -isystem "$old" -fsyntax-only -xc++ /dev/null -include inkling/core/detail/xxhash.hpp

  local message='needs xxHash 0.8.1 or later, and found 0.7.4'
  refuses "$message" cmake -S "$root" -B old "-DINKLING_XXHASH_DIR=$old"
  cmake -S "$root" -B library >/dev/null
  cmake --install library --prefix "$PWD/installed" >/dev/null
  refuses "$message" cmake -S "$root/tests/packaging/consumer" -B consumer "-DCMAKE_PREFIX_PATH=$PWD/installed" \
    "-DINKLING_XXHASH_DIR=$old"
}

run_steps coexistence "qt xlib windows xxhash old-xxhash" "$@"
