"""Draws the plots of accuracy.md from audit.tsv and audit_margins.tsv."""

import math
import re
from collections import defaultdict
from statistics import fmean, median

import tsv
from chart import COLOURS, GREY, Axis, Band, Panel, Rows, Series, area, draw, percent, plain, power_of_ten, round_ticks

ROWS = tsv.read("audit.tsv")
LABELS = {
    "bias": "mean error",
    "coverage": "bounds held",
    "false_positive_rate": "false-positive rate",
    "overcount": "overcount / total",
    "rank_error": "rank error",
    "recall": "pairs found",
    "relative_error": "worst error of the value",
    "standard_error": "standard error",
    "symbols_per_key": "symbols a key",
}


def size_axis(label: str, sizes: list[float]) -> Axis:
    first, last = math.floor(math.log10(min(sizes))), math.ceil(math.log10(max(sizes)))
    last = max(last, first + 1)
    step = math.ceil((last - first) / 5)
    return Axis(label, [10.0**power for power in range(first, last + step, step)], power_of_ten, is_log=True)


def panel(title: str, structure: str, variants: str, metric: str, size_label: str) -> Panel:
    """Every case of the variants that match, at every size, against the promise and the tolerance around it."""
    by_size: dict[float, list[tsv.Row]] = defaultdict(list)
    for row in ROWS:
        if (row["structure"], row["metric"]) == (structure, metric) and re.fullmatch(variants, row["variant"]):
            by_size[float(row["size"])].append(row)
    if not by_size:
        raise ValueError(f"the audit has no {metric} for '{title}'")

    means, promises, cases, allowed = [], [], [], []
    for size, rows in by_size.items():
        promised, tolerance = (max(float(row[column]) for row in rows) for column in ("promised", "tolerance"))
        relation = rows[0]["relation"]
        means.append((size, fmean(float(row["mean"]) for row in rows)))
        promises.append((size, promised))
        cases.append((size, min(float(row["lowest"]) for row in rows), max(float(row["highest"]) for row in rows)))
        allowed.append((size, promised - tolerance * (relation != "<="), promised + tolerance * (relation != ">=")))

    # The axis holds every case. A few sizes have few seeds and so a wide tolerance, which may run off it.
    shown = [y for _, low, high in cases for y in (low, high)] + [y for _, y in promises]
    shown += [median(low for _, low, _ in allowed), median(high for _, _, high in allowed)]
    y = Axis(LABELS[metric], round_ticks(min(shown), max(shown)), plain if metric == "symbols_per_key" else percent)
    series = [Series("mean of the cases", means), Series("promised", promises, is_reference=True)]
    bands = [Band("tolerance for chance", allowed, GREY), Band("lowest to highest case", cases, COLOURS[0])]
    return Panel(title, size_axis(size_label, list(by_size)), y, series, bands)


def filters() -> list[Panel]:
    return [
        panel(title, structure, variants, "false_positive_rate", "keys")
        for title, structure, variants in [
            ("Bloom", "bloom_filter", "rate 0.01"),
            ("Blocked Bloom", "blocked_bloom_filter", "rate 0.01"),
            ("Counting Bloom", "counting_bloom_filter", "rate 0.01"),
            ("Cuckoo", "cuckoo_filter", "rate 0.01"),
            ("Scalable Bloom", "scalable_bloom_filter", r"rate 0.01, from \d+, parts 1"),
            ("Aleph", "aleph_filter", r"rate 0.01, \d+ doublings"),
            ("Binary Fuse, 8 bits", "binary_fuse_filter", "8 bits.*"),
            ("Xor, 8 bits", "xor_filter", "8 bits"),
            ("Ribbon, at 1/256", "ribbon_filter", "rate 1/256"),
        ]
    ]


def distinct_counts() -> list[Panel]:
    return [
        panel(f"{name}: {metric.replace('standard_', '')}", structure, variants, metric, "distinct keys")
        for name, structure, variants in [
            ("HyperLogLog", "hyperloglog", "precision 14"),
            ("ExaLogLog", "exaloglog", "precision 11"),
            ("Theta", "theta_sketch", "k 4096|one set, k 4096.*"),
        ]
        for metric in ("bias", "standard_error", "coverage")
    ]


def quantiles() -> list[Panel]:
    return [
        panel("KLL: 99% rank error", "kll", "k=200( .*)?", "rank_error", "values"),
        panel("DDSketch", "ddsketch", "accuracy=0.01", "relative_error", "values"),
        panel("t-digest: worst at any percentile", "tdigest", "every percentile.*", "rank_error", "values"),
        panel("t-digest: worst at p99.9", "tdigest", "p99.9.*", "rank_error", "values"),
    ]


def others() -> list[Panel]:
    return [
        panel("Count-Min", "count_min", "Zipf.*", "overcount", "size of the stream"),
        panel("Top-K", "top_k", "Zipf.*", "overcount", "size of the stream"),
        panel("MinHash", "minhash", "J=0.3", "standard_error", "keys in the union"),
        panel("LSH, at threshold + 0.1", "minhash_lsh", ".*", "recall", "keys in the union, or documents"),
        panel("RIBLT, regular", "riblt", "regular", "symbols_per_key", "differing keys"),
        panel("RIBLT, irregular", "riblt", "irregular", "symbols_per_key", "differing keys"),
    ]


def margins() -> str:
    """Every check of the audit, whatever its structure, options or metric."""
    counts = tsv.read("audit_margins.tsv")
    structures = sorted({row["structure"] for row in counts})
    names = {-2.0: "far better", 0.0: "as promised", 1.0: "fails from here", 2.0: "far worse"}
    axis = Axis("distance past the promise, in tolerances", [-2, -1, 0, 1, 2], lambda at: names.get(at, plain(at)))
    chart = Rows("Every check: a larger dot stands for more of them", axis, structures)
    last = len(structures) - 0.5
    marks = [area([chart.place(*corner) for corner in [(0, -0.5), (1, -0.5), (1, last), (0, last)]], GREY)]
    for row in counts:
        x, y = chart.place(float(row["margin"]), structures.index(row["structure"]))
        radius = 2 + 2 * math.log10(int(row["checks"]))
        marks.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" fill="{COLOURS[0]}" opacity="0.7"/>')
    return chart.draw(marks, reference=1)


if __name__ == "__main__":
    for stem, picture in {
        "margins": margins(),
        "filters": draw("False-positive rates", filters(), columns=3, height=150),
        "distinct": draw("Errors of distinct counts", distinct_counts(), columns=3, height=150),
        "quantiles": draw("Errors of quantiles", quantiles(), columns=2, height=190),
        "others": draw("Frequencies, similarity and reconciliation", others(), columns=3, height=150),
    }.items():
        (tsv.FOLDER / f"accuracy_{stem}.svg").write_text(picture, encoding="utf-8")
