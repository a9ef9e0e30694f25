"""Draws the plots of accuracy.md from audit.tsv."""

import re
from collections.abc import Callable

import tsv
from chart import Axis, Panel, Series, draw, percent, power_of_ten

ROWS = tsv.read("audit.tsv")

Figure = Callable[[tsv.Row], float]


def mean(row: tsv.Row) -> float:
    return float(row["mean"])


def highest(row: tsv.Row) -> float:
    return float(row["highest"])


def over_promise(row: tsv.Row) -> float:
    promised = float(row["promised"])
    return mean(row) / promised if promised > 0 else 0  # exact where it must be, or the audit has failed


def series(name: str, structure: str, variants: list[str], metric: str, figure: Figure = mean) -> Series:
    rows = [row for row in ROWS if (row["structure"], row["metric"]) == (structure, metric)]
    return Series(name, [(float(row["size"]), figure(row)) for row in rows if row["variant"] in variants])


def sizes(label: str, top_power: int, step: int = 1) -> Axis:
    return Axis(label, [10.0**power for power in range(0, top_power + 1, step)], power_of_ten, is_log=True)


def shares(label: str, *percents: float) -> Axis:
    return Axis(label, [value / 100 for value in percents], percent)


def panel(title: str, x: Axis, y: Axis, promised: float, *measured: Series) -> Panel:
    promise = Series("promised", [(x.ticks[0], promised), (x.ticks[-1], promised)], is_reference=True)
    return Panel(title, x, y, [promise, *measured])


def filters() -> list[Panel]:
    def rate(name: str, structure: str, variant: str) -> Series:
        return series(name, structure, [variant], "false_positive_rate")

    changing = [
        rate("Bloom, counting Bloom", "bloom_filter", "rate 0.01"),
        rate("blocked Bloom", "blocked_bloom_filter", "rate 0.01"),
        rate("cuckoo", "cuckoo_filter", "rate 0.01"),
        rate("scalable Bloom", "scalable_bloom_filter", "rate 0.01, from 1, parts 1"),
        rate("Aleph", "aleph_filter", "rate 0.01, 15 doublings"),
    ]
    static = [
        rate("Binary Fuse 8", "binary_fuse_filter", "8 bits"),
        rate("Xor 8", "xor_filter", "8 bits"),
        rate("Ribbon", "ribbon_filter", "rate 1/256"),
    ]
    label = "false-positive rate"
    return [
        panel("Asked for 1%", sizes("keys", 7), shares(label, 0, 0.25, 0.5, 0.75, 1, 1.25), 0.01, *changing),
        panel("Static filters, at 1/256", sizes("keys", 6), shares(label, 0.36, 0.38, 0.4, 0.42), 1 / 256, *static),
    ]


def distinct_counts() -> list[Panel]:
    def sketches(metric: str, figure: Figure = mean) -> list[Series]:
        return [
            series("HyperLogLog", "hyperloglog", ["precision 14"], metric, figure),
            series("ExaLogLog", "exaloglog", ["precision 11"], metric, figure),
            series("Theta", "theta_sketch", ["k 4096", "one set, k 4096, overlap 0.001"], metric, figure),
        ]

    x = sizes("distinct keys", 18, 6)
    error = shares("measured / promised", 0, 25, 50, 75, 100, 125)
    return [
        panel("Bias", x, shares("mean error", -0.2, -0.1, 0, 0.1, 0.2), 0, *sketches("bias")),
        panel("Standard error", x, error, 1, *sketches("standard_error", over_promise)),
        panel("Coverage", x, shares("95% bounds held", 90, 92, 94, 96, 98, 100), 0.95, *sketches("coverage")),
    ]


def quantiles() -> list[Panel]:
    def errors(name: str, structure: str, pattern: str, figure: Figure) -> Series:
        """Every variant that matches, at its worst stream."""
        variants = [row["variant"] for row in ROWS if re.fullmatch(pattern, row["variant"])]
        return series(name, structure, variants, "rank_error", figure)

    def worst_over_promise(row: tsv.Row) -> float:
        return over_promise({**row, "mean": row["highest"]})

    def digests(variant: str) -> list[Series]:
        ways = {"one sketch": "", "merged in a chain": " chain", "merged in a tree": " tree"}
        return [errors(name, "tdigest", variant + suffix, highest) for name, suffix in ways.items()]

    x = sizes("values", 6)
    kll_cases = {f"k = {k}": f"k={k}" for k in (8, 200, 2000)} | {"weighted": "k=200 weighted"}
    kll_cases |= {f"merged in a {shape}": f"k=200 {shape} .*" for shape in ("chain", "tree")}
    kll = [errors(name, "kll", pattern, worst_over_promise) for name, pattern in kll_cases.items()]
    ddsketch = series("merged from five", "ddsketch", ["accuracy=0.01"], "relative_error", highest)
    ratio = shares("99% rank error / promised", 0, 25, 50, 75, 100, 125)
    rank = shares("worst rank error", 0, 0.25, 0.5, 0.75, 1, 1.25)
    return [
        panel("KLL", sizes("values", 10, 2), ratio, 1, *kll),
        panel("DDSketch", x, shares("worst error of the value", 0, 0.5, 1, 1.5), 0.01, ddsketch),
        panel("t-digest, at every percentile", x, rank, 0.01, *digests("every percentile")),
        Panel("t-digest, at p99.9", x, shares("worst rank error", 0, 0.05, 0.1, 0.15, 0.2), digests("p99.9")),
    ]


def others() -> list[Panel]:
    count_min = series("Count-Min", "count_min", ["Zipf, epsilon 0.001, delta 0.01"], "overcount", over_promise)
    top_k = series("Top-K", "top_k", ["Zipf, 1 shard"], "overcount", over_promise)
    minhash = series("MinHash", "minhash", ["J=0.3"], "standard_error", over_promise)
    recall = [series(f"LSH, threshold {t}", "minhash_lsh", [f"threshold={t}"], "recall") for t in (0.5, 0.8)]
    riblt = [series(f"RIBLT, {kind}", "riblt", [kind], "symbols_per_key") for kind in ("regular", "irregular")]
    ratio = shares("measured / promised", 0, 25, 50, 75, 100, 125)
    found = shares("pairs found", 90, 92, 94, 96, 98, 100)
    return [
        panel("Frequencies: overcount", sizes("size of the stream", 5), ratio, 1, count_min, top_k),
        panel("Similarity: standard error", sizes("keys in the union", 7), ratio, 1, minhash),
        panel("Recall at threshold + 0.1", sizes("keys in the union, or documents", 5), found, 0.95, *recall),
        Panel("Reconciliation", sizes("differing keys", 5), Axis("symbols a key", [1, 1.25, 1.5, 1.75, 2]), riblt),
    ]


if __name__ == "__main__":
    for stem, caption, panels, columns in [
        ("filters", "False-positive rates", filters(), 2),
        ("distinct", "Errors of distinct counts", distinct_counts(), 3),
        ("quantiles", "Errors of quantiles", quantiles(), 2),
        ("others", "Frequencies, similarity and reconciliation", others(), 2),
    ]:
        (tsv.FOLDER / f"accuracy_{stem}.svg").write_text(draw(caption, panels, columns), encoding="utf-8")
