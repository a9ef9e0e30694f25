"""Draws the map of the filters from filter_space.tsv and filter_time.tsv."""

import math

import tsv
from chart import Axis, Panel, Point, Series, draw, power_of_ten

NAMES = {  # in both plots, so that a filter keeps its colour
    "bloom_filter": "Bloom",
    "blocked_bloom_filter": "blocked Bloom",
    "cuckoo_filter": "cuckoo",
    "counting_bloom_filter": "counting Bloom",
    "scalable_bloom_filter": "scalable Bloom",
    "aleph_filter": "Aleph",
    "ribbon_filter": "Ribbon",
    "binary_fuse_filter": "Binary Fuse",
    "binary_fuse_filter, arity 4": "Binary Fuse, arity 4",
    "xor_filter": "Xor",
}
TWO_RATES_ONLY = ("binary_fuse_filter", "binary_fuse_filter, arity 4", "xor_filter")


def space_plot() -> str:
    rows = tsv.read("filter_space.tsv")

    def points(name: str) -> list[Point]:
        return [
            (int(row["false_positives"]) / int(row["absent_keys"]), float(row["bits_per_key"]))
            for row in rows
            if row["filter"] == name
        ]

    names = {**NAMES, "tiny_bloom_filter": "tiny Bloom"}
    series = [Series(label, points(name), is_joined=name not in TWO_RATES_ONLY) for name, label in names.items()]
    rates = [10 ** (-step / 4) for step in range(4, 25)]
    series.append(Series("the floor, log₂(1 / rate)", [(rate, -math.log2(rate)) for rate in rates], is_reference=True))
    x = Axis("measured false-positive rate", [10.0**-power for power in range(1, 7)], power_of_ten, is_log=True)
    y = Axis("bits a key", [3, 4, 6, 8, 10, 15, 20, 30, 50, 100], is_log=True)
    title = "Space against false-positive rate, at a million keys"
    return draw(title, [Panel(title, x, y, series)], columns=1, height=500)


def time_plot() -> str:
    rows = {row["filter"]: row for row in tsv.read("filter_time.tsv") if row["asked_rate"] == f"{1 / 256:.4g}"}
    x = Axis("bits a key", [7, 10, 15, 20, 30, 50], is_log=True)
    y = Axis("nanoseconds a lookup", [1, 2, 5, 10, 20, 50, 100, 200], is_log=True)

    def panel(title: str, column: str) -> Panel:
        series = [
            Series(label, [(float(rows[name]["bits_per_key"]), float(rows[name][column]))], is_joined=False)
            for name, label in NAMES.items()
        ]
        return Panel(title, x, y, series)

    panels = [panel("Range call: may_contain_each", "range_ns"), panel("One key at a time: may_contain", "single_ns")]
    return draw("Lookup time against space, at a million keys and a rate of 1/256", panels, columns=2, height=360)


if __name__ == "__main__":
    (tsv.FOLDER / "filter_space.svg").write_text(space_plot(), encoding="utf-8")
    (tsv.FOLDER / "filter_time.svg").write_text(time_plot(), encoding="utf-8")
