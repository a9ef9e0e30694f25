#!/usr/bin/env bash
# portability [NAME...]: runs the tests with other compilers, libraries and CPUs. A warning is a failure.
# shellcheck source=cmake/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

with_libcxx() {
  need clang-19 libc++-19-dev libc++abi-19-dev
  test_preset "$1"
}

# under_qemu PRESET [COMPILER_PACKAGE]
under_qemu() {
  need qemu-user "${@:2}"
  test_preset "$1"
}

portability_libcxx() { with_libcxx libcxx; }
portability_libcxx23() { with_libcxx libcxx23; }
portability_cxx23() { test_preset cxx23; }
portability_aarch64() { under_qemu aarch64 g++-aarch64-linux-gnu; }
portability_s390x() { under_qemu s390x g++-s390x-linux-gnu; }
portability_no_avx2() { under_qemu no-avx2; }
portability_i686() { under_qemu i686 g++-i686-linux-gnu; }

portability_catch3() {
  local tools=$build/tools/catch3
  conda_tools catch3 'catch2>=3' xxhash
  # That Catch2 was built against a newer libstdc++ than Debian's, which comes with it.
  test_preset catch3 "-DCMAKE_PREFIX_PATH=$tools" "-DCMAKE_EXE_LINKER_FLAGS=-L$tools/lib -Wl,-rpath,$tools/lib"
}

portability_mingw() {
  need g++-mingw-w64-x86-64-posix libz-mingw-w64-dev wine wine64
  export WINEPREFIX=$build/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
  mkdir -p "$WINEPREFIX"
  trap 'wineserver --kill || true' EXIT # only the server of this prefix
  wineserver --persistent=600
  wineboot --init </dev/null >/dev/null 2>&1
  test_preset mingw
}

run_steps portability "libcxx libcxx23 cxx23 catch3 aarch64 s390x no-avx2 i686 mingw" "$@"
