"""Reduces the audit's output, on standard input, to audit.tsv, audit_margins.tsv and audit_totals.tsv."""

import sys
from collections import Counter, defaultdict
from statistics import fmean

import tsv

PLOTTED = """bias coverage false_positive_rate overcount rank_error recall relative_error standard_error
    symbols_per_key""".split()
WIDEST_MARGIN = 2.0


def write_totals(checks: list[tsv.Row]) -> None:
    made = Counter(check["structure"] for check in checks)
    broken = Counter(check["structure"] for check in checks if check["verdict"] != "ok")
    rows = [(structure, str(made[structure]), str(broken[structure])) for structure in sorted(made)]
    tsv.write("audit_totals.tsv", [("structure", "checks", "broken"), *rows])


def margin_of(check: tsv.Row) -> float:
    """How far the check is past its promise, in tolerances, and to a twentieth of one. Above 1, it is broken."""
    error = float(check["measured"]) - float(check["promised"])
    excess = {"<=": error, ">=": -error, "==": abs(error)}[check["relation"]]
    tolerance = max(float(check["tolerance"]), sys.float_info.min)
    return round(20 * min(max(excess / tolerance, -WIDEST_MARGIN), WIDEST_MARGIN)) / 20


def write_margins(checks: list[tsv.Row]) -> None:
    counts = Counter((check["structure"], margin_of(check)) for check in checks)
    rows = [(structure, f"{margin:g}", str(count)) for (structure, margin), count in sorted(counts.items())]
    tsv.write("audit_margins.tsv", [("structure", "margin", "checks"), *rows])


def write_points(checks: list[tsv.Row]) -> None:
    """One row for all the families of keys, or kinds of stream, that were run at one size."""
    groups: dict[tuple[str, str, str, float], list[tsv.Row]] = defaultdict(list)
    for check in checks:
        if check["metric"] in PLOTTED:
            groups[check["structure"], check["variant"], check["metric"], float(check["size"])].append(check)
    rows = ["structure variant metric relation size lowest mean highest promised tolerance".split()]
    for (structure, variant, metric, size), group in sorted(groups.items()):
        measured = [float(check["measured"]) for check in group]
        allowed = [max(float(check[column]) for check in group) for column in ("promised", "tolerance")]
        figures = [f"{figure:.4g}" for figure in (min(measured), fmean(measured), max(measured), *allowed)]
        rows.append([structure, variant, metric, group[0]["relation"], f"{size:.10g}", *figures])
    tsv.write("audit.tsv", rows)


if __name__ == "__main__":
    all_checks = tsv.parse(sys.stdin)
    if not all_checks or "verdict" not in all_checks[0]:
        sys.exit("usage: cmake/run.sh audit | reduce_audit.py")
    write_totals(all_checks)
    write_margins(all_checks)
    write_points(all_checks)
