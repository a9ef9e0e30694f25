#!/usr/bin/env bash
# single-headers DIR: writes inkling.hpp and one header for each structure, with xxHash inside.
# shellcheck source=cmake/scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

(($# == 1)) || die "usage: cmake/run.sh single-headers DIR"
has python3 || need python3
need libxxhash-dev
xxhash=$(installed_xxhash)
python3 "$root/cmake/scripts/single_headers.py" "$root/include" "$xxhash" "$1"
