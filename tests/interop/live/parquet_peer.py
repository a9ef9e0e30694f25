"""Arrow's and DuckDB's side of parquet.sh. Keys come one a line on standard input.

write TYPE FILE     Arrow writes a Parquet file of the keys, with a filter for 1,500 at 1%
cut FILE            prints the file's filter
lay FILE FILTER     lays FILTER over the file's own
probe TYPE FILE     DuckDB prints 0 or 1 for each key
"""

import sys
from pathlib import Path
from typing import Callable

import duckdb
import pyarrow
import pyarrow.parquet

TYPES: dict[str, tuple[Callable[[str], object], str]] = {
    "string": (str, "VARCHAR"),
    "int32": (int, "INTEGER"),
    "int64": (int, "BIGINT"),
    "float": (float, "FLOAT"),
    "double": (float, "DOUBLE"),
}


def read_keys(kind: str) -> list[object]:
    return [TYPES[kind][0](line) for line in sys.stdin.buffer.read().decode().split("\n")[:-1]]


def place_of_filter(file: str) -> slice:
    query = "select bloom_filter_offset, bloom_filter_length from parquet_metadata(?)"
    offset, length = duckdb.execute(query, [file]).fetchall()[0]
    return slice(offset, offset + length)


def write(kind: str, file: str) -> None:
    table = pyarrow.table({"c": pyarrow.array(read_keys(kind), pyarrow.type_for_alias(kind))})
    pyarrow.parquet.write_table(table, file, bloom_filter_options={"c": {"ndv": 1500, "fpp": 0.01}})


def cut(file: str) -> None:
    sys.stdout.buffer.write(Path(file).read_bytes()[place_of_filter(file)])


def lay(file: str, ours: str) -> None:
    contents = bytearray(Path(file).read_bytes())
    memoryview(contents)[place_of_filter(file)] = Path(ours).read_bytes()  # refuses another size
    Path(file).write_bytes(contents)


def probe(kind: str, file: str) -> None:
    query = f"select bloom_filter_excludes from parquet_bloom_probe(?, 'c', ?::{TYPES[kind][1]})"
    print("".join("0" if duckdb.execute(query, [file, key]).fetchall()[0][0] else "1" for key in read_keys(kind)))


COMMANDS: dict[str, Callable[..., None]] = {"write": write, "cut": cut, "lay": lay, "probe": probe}
COMMANDS[sys.argv[1]](*sys.argv[2:])
