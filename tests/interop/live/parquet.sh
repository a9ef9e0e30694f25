#!/usr/bin/env bash
# We probe the filter in a file that Arrow wrote, and DuckDB probes ours.
# shellcheck source=tests/interop/live/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

need_python
build filter_client
peer() { python "$live/parquet_peer.py" "$@"; }

for type in string int32 int64 float double; do
  # Arrow sizes a filter by the keys it gets, so both sets have about 1,500.
  case $type in
  string) { users 0 1490 && text_keys; } >keys.txt && users 1400 2900 >others.txt ;;
  int*) seq -750 749 >keys.txt && seq 650 2149 >others.txt ;;
  *) { seq -f '%.1f' 0.5 1498.5 && echo -0.0; } >keys.txt && seq -f '%.1f' 1400.5 2899.5 >others.txt ;;
  esac
  head -n 400 others.txt >questions.txt
  peer write "$type" file.parquet <keys.txt
  peer cut file.parquet >"$type.bin"
  ./filter_client parquet "$type" build 1500 0.01 <keys.txt >ours.bin
  expect_same_file "$type: our filter is Arrow's, byte for byte" ours.bin "$type.bin"
  expect "$type: we answer as DuckDB does" "$(./filter_client parquet "$type" probe "$type.bin" <questions.txt)" \
    "$(peer probe "$type" file.parquet <questions.txt)"

  ./filter_client parquet "$type" add "$type.bin" <others.txt >ours.bin
  peer lay file.parquet ours.bin
  expect "$type: DuckDB finds the keys that we added" "$(peer probe "$type" file.parquet <questions.txt | tr -s 1)" 1
done

if writing_fixtures; then
  mkdir -p "$fixtures/parquet"
  cp {string,int32,int64,float,double}.bin "$fixtures/parquet/"
fi
