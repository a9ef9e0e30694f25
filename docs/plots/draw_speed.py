"""Draws speed.svg from speed.tsv, whose columns are group, work, peer and ratio: the peer's time over ours."""

import math
from itertools import groupby

import tsv
from chart import COLOURS, Axis, Rows, plain, text

FASTER, SLOWER = COLOURS[:2]


def speed_plot(rows: list[tsv.Row]) -> str:
    if not rows:
        raise ValueError("speed.tsv has no rows")
    labels: list[str] = []
    ratios: dict[int, float] = {}
    for (group, peer), works in groupby(rows, lambda row: (row["group"], row["peer"])):
        labels.append(f"{group}, against {peer}")
        for row in works:
            ratios[len(labels)] = float(row["ratio"])
            labels.append(row["work"])

    # The axis leaves room for the figure at the end of each bar.
    first, last = math.floor(math.log2(min(*ratios.values(), 1) / 1.5)), math.ceil(math.log2(max(*ratios.values(), 1)))
    ticks = [2.0**power for power in range(first, last + 1)]
    axis = Axis("times as fast as the peer", ticks, lambda ratio: f"{plain(ratio)}×", is_log=True)
    chart = Rows("Speed against other libraries", axis, labels, frozenset(range(len(labels))) - frozenset(ratios))
    marks: list[str] = []
    for index, ratio in ratios.items():
        (even, y), (end, _) = chart.place(1, index), chart.place(ratio, index)
        colour, offset, anchor = (FASTER, 5, "start") if ratio >= 1 else (SLOWER, -5, "end")
        marks.append(f'<path d="M{even:.1f} {y:.1f}H{end:.1f}" stroke="{colour}" stroke-width="14"/>')
        marks.append(text(end + offset, y + 4, f"{plain(float(f'{ratio:.2g}'))}×", anchor))
    return chart.draw(marks, reference=1)


if __name__ == "__main__":
    (tsv.FOLDER / "speed.svg").write_text(speed_plot(tsv.read("speed.tsv")), encoding="utf-8")
