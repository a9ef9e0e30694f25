# shellcheck shell=bash disable=SC2154
# Installs what a command lacks: from Debian, or from conda-forge into the build folder.

has() { command -v "$1" >/dev/null; }

# install_missing PACKAGE...: fails if one is missing and cannot be installed. Away from Debian it does nothing.
install_missing() {
  has dpkg-query || return 0
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    has sudo || return 1
    if [[ -t 2 ]]; then apt=(sudo "${apt[@]}"); else apt=(sudo -n "${apt[@]}"); fi
  fi
  say "installing them with apt-get"
  "${apt[@]}" update </dev/null >&2 || true # stale lists may still do
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >&2
}

# need PACKAGE...: for packages that nothing can replace.
need() { install_missing "$@" || die "could not install them; as root, run: apt-get install $*"; }

# want PACKAGE...: for libraries that CMake can find elsewhere or download.
want() { install_missing "$@" || say "could not install them; CMake will look elsewhere, then fetch a pinned release"; }

# conda_tools NAME PACKAGE...: installs from conda-forge into $build/tools/NAME, once. Keep its bin/ off PATH, where its
# CMake and compilers would hide the machine's.
conda_tools() {
  local folder=$build/tools/$1
  [[ ! -e $folder/.complete ]] || return 0
  if ! has micromamba; then
    say "${*:2} would come from conda-forge, but micromamba is not installed"
    return 1
  fi
  say "installing from conda-forge into $folder: ${*:2}"
  rm -rf "$folder"
  micromamba create -y -q -p "$folder" --override-channels -c conda-forge "${@:2}" </dev/null >&2 &&
    touch "$folder/.complete"
}

# Lets CMake find Boost.Bloom, which is newer than Debian's Boost. Without it the benchmarks only lose their peer.
want_boost_bloom() {
  local prefix prefixes
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH-}:/usr/local:/usr"
  for prefix in "${prefixes[@]}"; do
    [[ ! -e $prefix/include/boost/bloom.hpp ]] || return 0
  done
  if conda_tools boost 'libboost-headers>=1.89'; then
    export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$build/tools/boost
  fi
}

# Prints the path of the xxhash.h that the compiler finds.
installed_xxhash() {
  echo '#include <xxhash.h>' | "${CXX:-c++}" -xc++ -M - | grep -om1 '[^ ]*/xxhash\.h' ||
    die "the compiler finds no xxhash.h; install xxHash, or add its folder to CPATH"
}
