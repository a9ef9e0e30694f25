"""Reduces the full audit's output, on standard input, to audit.tsv and audit_totals.tsv."""

import sys
from collections import Counter, defaultdict
from statistics import fmean

import tsv

PLOTTED = """bias coverage false_positive_rate overcount rank_error recall relative_error standard_error
    symbols_per_key""".split()


def write_totals(checks: list[tsv.Row]) -> None:
    made = Counter(check["structure"] for check in checks)
    broken = Counter(check["structure"] for check in checks if check["verdict"] != "ok")
    rows = [(structure, str(made[structure]), str(broken[structure])) for structure in sorted(made)]
    tsv.write("audit_totals.tsv", [("structure", "checks", "broken"), *rows])


def write_points(checks: list[tsv.Row]) -> None:
    """One row for all the families of keys, or kinds of stream, that were run at one size."""
    groups: dict[tuple[str, str, str, float], list[tsv.Row]] = defaultdict(list)
    for check in checks:
        if check["metric"] in PLOTTED:
            groups[check["structure"], check["variant"], check["metric"], float(check["size"])].append(check)
    rows = [["structure", "variant", "metric", "size", "mean", "highest", "promised"]]
    for (structure, variant, metric, size), group in sorted(groups.items()):
        measured = [float(check["measured"]) for check in group]
        figures = (fmean(measured), max(measured), max(float(check["promised"]) for check in group))
        rows.append([structure, variant, metric, f"{size:.10g}", *(f"{figure:.4g}" for figure in figures)])
    tsv.write("audit.tsv", rows)


if __name__ == "__main__":
    all_checks = tsv.parse(sys.stdin)
    if not all_checks or "verdict" not in all_checks[0]:
        sys.exit("usage: cmake/run.sh audit | reduce_audit.py")
    write_totals(all_checks)
    write_points(all_checks)
