#!/usr/bin/env bash
# Ranks sketch their shards under OpenMPI, and reduce by merge.
# shellcheck source=tests/interop/live/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need_debian mpicxx.openmpi libopenmpi-dev openmpi-bin
need_debian ip iproute2
want libxxhash-dev
need zlib1g-dev
mpicxx.openmpi -std=c++20 -O1 -DOMPI_SKIP_MPICXX -I"$root/include" "$root/docs/examples/mpi_reduce.cpp" -lz -o mpi_reduce
bash "$root/tests/examples/mpi_reduce.sh" "$work"
