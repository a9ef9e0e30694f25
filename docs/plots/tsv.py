"""Reads and writes the tab-separated files beside this one."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

FOLDER = Path(__file__).resolve().parent

Row = dict[str, str]


def parse(lines: Iterable[str]) -> list[Row]:
    return list(csv.DictReader(lines, delimiter="\t"))


def read(name: str) -> list[Row]:
    return parse((FOLDER / name).read_text(encoding="utf-8").splitlines())


def write(name: str, rows: Iterable[Sequence[str]]) -> None:
    (FOLDER / name).write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
