#!/usr/bin/env python3
"""Races the example group_by against DuckDB, on the same rows and threads.

    bench/group_by_race.py PATH/TO/group_by PATH/TO/duckdb

Both sides hold the rows in memory before the clock starts. Both then find the groups by their text, aggregate, and
make every group's answer. Build group_by at plain -O2; DuckDB is conda-forge's duckdb-cli.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Race:
    name: str
    rounds: int
    flags: tuple[str, ...]
    approximate: str
    our_exact: str
    their_exact: str


# Each side is judged by its own definition of a percentile: DuckDB's t-digest interpolates, and a DDSketch does not.
# It is the 90th, since with 40 rows a group the 99th is the maximum. DuckDB takes seconds for it, so it has one round.
DISTINCT = "count(DISTINCT user)"
RACES = (
    Race("distinct count", 3, ("--distinct", "user"), "approx_count_distinct(user)", DISTINCT, DISTINCT),
    Race(
        "p90",
        1,
        ("--percentiles", "latency", "--at", "90"),
        "approx_quantile(latency, 0.9)",
        "quantile_disc(latency, 0.9)",
        "quantile_cont(latency, 0.9)",
    ),
)


class Arguments(argparse.Namespace):
    group_by: Path
    duckdb: Path
    rows: int
    groups: int
    threads: int


def ask(duckdb: subprocess.Popen[str], script: str) -> str:
    """What a running DuckDB prints for the script."""
    assert duckdb.stdin and duckdb.stdout
    print(f"{script}\nSELECT 'done';", file=duckdb.stdin, flush=True)
    lines: list[str] = []
    for line in duckdb.stdout:
        if line == "done\n":
            return "".join(lines)
        lines.append(line)
    raise SystemExit("DuckDB stopped")


def our_seconds(given: Arguments, folder: Path, race: Race) -> float:
    command = [str(given.group_by), "rows.csv", "--timing", "--threads", str(given.threads), "--by", "page"]
    with (folder / "ours.tsv").open("wb") as answers:
        done = subprocess.run([*command, *race.flags], cwd=folder, stdout=answers, stderr=subprocess.PIPE, check=True)
    return float(re.findall(rb"Aggregated in (\S+) s", done.stderr)[0])


def their_seconds(duckdb: subprocess.Popen[str], race: Race) -> float:
    script = f""".timer on
CREATE OR REPLACE TABLE answers AS SELECT page, {race.approximate} AS theirs FROM rows GROUP BY page;
.timer off"""
    return float(re.findall(r"real (\S+)", ask(duckdb, script))[0])


def relative_errors(duckdb: subprocess.Popen[str], race: Race) -> list[float]:
    """The root mean square over the groups: ours, and then DuckDB's."""
    script = f"""SELECT sqrt(avg((ours / our_exact - 1) ** 2)), sqrt(avg((theirs / their_exact - 1) ** 2))
FROM (SELECT page, {race.our_exact} AS our_exact, {race.their_exact} AS their_exact FROM rows GROUP BY page)
JOIN answers USING (page)
JOIN read_csv('ours.tsv', header = true, names = ['page', 'row_count', 'ours']) USING (page);"""
    return [float(error) for error in ask(duckdb, script).split(",")]


def print_race(given: Arguments, folder: Path, duckdb: subprocess.Popen[str], race: Race) -> None:
    times = [(our_seconds(given, folder, race), their_seconds(duckdb, race)) for _ in range(race.rounds)]
    ours, theirs = (statistics.median(side) * 1e9 / given.rows for side in zip(*times))
    ratio = statistics.median(peer / own for own, peer in times)
    our_error, their_error = relative_errors(duckdb, race)
    print(f"{race.name}\t{ours:.0f}\t{theirs:.0f}\t{ratio:.2f}\t{our_error:.3%}\t{their_error:.3%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for program in ("group_by", "duckdb"):
        parser.add_argument(program, type=lambda name: Path(name).resolve())
    for flag, default in (("--rows", 4_000_000), ("--groups", 100_000), ("--threads", 2)):
        parser.add_argument(flag, type=int, default=default)
    given = parser.parse_args(namespace=Arguments())

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "rows.csv").open("wb") as rows:
            command = [str(given.group_by), "--write-rows", str(given.rows), "--groups", str(given.groups)]
            subprocess.run(command, stdout=rows, check=True)
        command = [str(given.duckdb), "-bail", "-csv", "-noheader"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder, text=True) as duckdb:
            ask(duckdb, f"SET threads = {given.threads}; CREATE TABLE rows AS FROM 'rows.csv';")
            print("answer\tour ns a row\tDuckDB's\tratio\tour error\tDuckDB's")
            for race in RACES:
                print_race(given, folder, duckdb, race)


if __name__ == "__main__":
    main()
