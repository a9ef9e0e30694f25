#!/usr/bin/env bash
# Runs mpi_reduce, from the folder $1, on one rank and on three.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo ASAN_OPTIONS=detect_leaks=0
program=$1/mpi_reduce

# mpirun listens on every interface whatever it is told, so it gets a network that has only loopback.
on_loopback() { unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"; }
if ! on_loopback mpirun --version 2>&1 | grep 'Open MPI'; then
  echo "skipped: this needs Open MPI, ip, and the right to make a network namespace"
  exit 77
fi
ranks() { on_loopback mpirun -n "$1" "$program" "${@:2}"; }

seq 1 600 >"$work/a"
seq 401 1000 >"$work/b"
seq 300 | sed 's/.*/7/' >"$work/c"
[[ $(ranks 3 "$work"/{a,b,c}) == $'1500 lines\ndistinct: 1000'*$'\nmost frequent: 7 '* ]]
[[ $(ranks 3 | grep -v frequent) == "$(ranks 1 | grep -v frequent)" ]]
gzip "$work/b"
[[ $(ranks 3 "$work/b.gz" - <"$work/a") == $'1200 lines\ndistinct: 1000'* ]]
echo "ok: three ranks agree with one"
