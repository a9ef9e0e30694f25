"""Draws line, scatter and bar charts as SVG, on a white card so that they read on light and dark pages alike."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

WIDTH = 900
PLOT_HEIGHT = 230
LEFT, RIGHT, TOP, BOTTOM = 82, 22, 40, 54  # around each panel's plot
LEGEND_ROW = 22
INK, GREY, GRID = "#222222", "#666666", "#e2e2e2"
DASHED = ' stroke-width="1.5" stroke-dasharray="6 4"'
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #000000 #882255 #999933 #332288 #8c6d4f".split()
MARKERS = [  # shapes differ as well as colours, for readers who cannot tell those apart
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.5-3.5h7v7h-7z",
    "m0-5l4.5 8h-9z",
    "m0-5l5 5l-5 5l-5-5z",
    "m0 5l4.5-8h-9z",
    "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
    "m5 0l-8 4.5v-9z",
]

Point = tuple[float, float]


def plain(value: float) -> str:
    return f"{value:g}".replace("-", "−")


def percent(value: float) -> str:
    return f"{plain(value * 100)}%"


def power_of_ten(value: float) -> str:
    exponent = round(math.log10(value))
    if 0 <= exponent <= 2:
        return plain(value)
    return f'10<tspan dy="-5" font-size="10">{plain(exponent)}</tspan>'


@dataclass(frozen=True)
class Axis:
    """Runs from its first tick to its last."""

    label: str
    ticks: Sequence[float]
    spell: Callable[[float], str] = plain
    is_log: bool = False

    def share(self, value: float) -> float:
        low, at, high = (math.log(v) if self.is_log else v for v in (self.ticks[0], value, self.ticks[-1]))
        share = (at - low) / (high - low)
        if not -0.02 <= share <= 1.02:
            raise ValueError(f"{value} is off the axis '{self.label}': give it more ticks")
        return share


def round_ticks(low: float, high: float) -> list[float]:
    """A few evenly spaced round numbers that span both."""
    span = high - low or abs(high) or 1
    steps = (digit * 10.0 ** math.floor(math.log10(span / 5)) for digit in (1, 2, 5, 10))
    step = next(step for step in steps if 5 * step >= span * 0.999)
    first = math.floor(low / step + 1e-9)
    return [round(index * step, 12) for index in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    is_joined: bool = True
    is_reference: bool = False  # a dashed grey line without markers

    def __post_init__(self) -> None:
        if not self.points:
            raise ValueError(f"there is no data for '{self.name}'")


@dataclass(frozen=True)
class Band:
    """A shaded area, which is cut off at the ends of the y axis."""

    name: str
    spans: Sequence[tuple[float, float, float]]  # x, and the lowest and highest y there
    colour: str


@dataclass(frozen=True)
class Panel:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    bands: Sequence[Band] = ()


def text(x: float, y: float, markup: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{extra}>{markup}</text>'


def line(points: Sequence[Point], colour: str, extra: str = "") -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}"{extra}/>'


def area(points: Sequence[Point], colour: str) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polygon points="{path}" fill="{colour}" stroke="{colour}" opacity="0.25"/>'


def card(title: str, height: float, parts: Sequence[str]) -> str:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height:g}" viewBox="0 0 {WIDTH} {height:g}"'
        f' role="img" font-family="sans-serif" font-size="13" fill="{INK}">'
    )
    paper = '<rect width="100%" height="100%" rx="8" fill="#ffffff"/>'
    return "\n".join([head, f"<title>{escape(title)}</title>", paper, *parts, "</svg>\n"])


def draw_series(series: Series, style: int, path: Sequence[Point], marks: Sequence[Point]) -> list[str]:
    if series.is_reference:
        return [line(path, GREY, DASHED)]
    colour, marker = COLOURS[style % len(COLOURS)], MARKERS[style % len(MARKERS)]
    shapes = "".join(f"M{x:.1f} {y:.1f}{marker}" for x, y in marks)
    joins = [line(path, colour, ' stroke-width="1.5"')] if series.is_joined else []
    return [*joins, f'<path d="{shapes}" fill="{colour}"/>']


def draw_panel(panel: Panel, styles: Sequence[str], corner: Point, width: float, height: float) -> list[str]:
    left, top = corner[0] + LEFT, corner[1] + TOP
    right, bottom = corner[0] + width - RIGHT, top + height
    middle = (top + bottom) / 2

    def place(x: float, y: float) -> Point:
        return left + panel.x.share(x) * (right - left), bottom - panel.y.share(y) * height

    parts = [
        text(left, top - 16, escape(panel.title), "start", ' font-weight="bold"'),
        text((left + right) / 2, bottom + 40, escape(panel.x.label)),
        text(left - 62, middle, escape(panel.y.label), extra=f' transform="rotate(-90 {left - 62:.1f} {middle:.1f})"'),
    ]
    for tick in panel.x.ticks:
        x, _ = place(tick, panel.y.ticks[0])
        parts += [line([(x, top), (x, bottom)], GRID), text(x, bottom + 20, panel.x.spell(tick))]
    for tick in panel.y.ticks:
        _, y = place(panel.x.ticks[0], tick)
        parts += [line([(left, y), (right, y)], GRID), text(left - 8, y + 4, panel.y.spell(tick), "end")]
    parts.append(line([(left, top), (left, bottom), (right, bottom)], INK))
    for band in panel.bands:
        spans = sorted(band.spans)
        outline = [(x, low) for x, low, _ in spans] + [(x, high) for x, _, high in reversed(spans)]
        floor, ceiling = panel.y.ticks[0], panel.y.ticks[-1]
        parts.append(area([place(x, min(max(y, floor), ceiling)) for x, y in outline], band.colour))
    for series in panel.series:
        points = [place(x, y) for x, y in sorted(series.points)]
        parts += draw_series(series, styles.index(series.name), points, points)
    return parts


def draw(title: str, panels: Sequence[Panel], columns: int, height: float = PLOT_HEIGHT) -> str:
    """The panels share one legend, in which a name has one style."""
    named = {series.name: series for panel in panels for series in panel.series}
    styles = sorted(named, key=lambda name: named[name].is_reference)
    width, row_height = WIDTH / columns, TOP + height + BOTTOM
    parts: list[str] = []
    for index, panel in enumerate(panels):
        parts += draw_panel(panel, styles, (index % columns * width, index // columns * row_height), width, height)

    legend_top = math.ceil(len(panels) / columns) * row_height + 14
    for style, name in enumerate(styles):
        x, y = LEFT + style % 4 * 205, legend_top + style // 4 * LEGEND_ROW
        parts += draw_series(named[name], style, [(x - 14, y), (x + 14, y)], [(x, y)])
        parts.append(text(x + 20, y + 4, escape(name), "start"))

    colours = {band.name: band.colour for panel in panels for band in panel.bands}
    for entry, (name, colour) in enumerate(colours.items(), len(styles)):
        x, y = LEFT + entry % 4 * 205, legend_top + entry // 4 * LEGEND_ROW
        parts.append(area([(x - 14, y - 6), (x + 14, y - 6), (x + 14, y + 6), (x - 14, y + 6)], colour))
        parts.append(text(x + 20, y + 4, escape(name), "start"))

    return card(title, legend_top + math.ceil((len(styles) + len(colours)) / 4) * LEGEND_ROW, parts)


@dataclass(frozen=True)
class Rows:
    """A chart with one labelled row for each thing, along one axis. The caller draws what is in the rows."""

    title: str
    axis: Axis
    labels: Sequence[str]
    headings: frozenset[int] = frozenset()  # the rows whose label starts a group

    def left(self) -> float:
        return min(30 + 7 * max(len(label) for label in self.labels), WIDTH * 0.6)

    def place(self, value: float, row: float) -> Point:
        return self.left() + self.axis.share(value) * (WIDTH - 3 * RIGHT - self.left()), TOP + 20 + row * LEGEND_ROW

    def draw(self, marks: Sequence[str], reference: float) -> str:
        def upright(value: float) -> list[Point]:
            return [self.place(value, -0.5), self.place(value, len(self.labels) - 0.5)]

        _, bottom = upright(reference)[1]
        parts = [
            text(RIGHT, TOP - 12, escape(self.title), "start", ' font-weight="bold"'),
            text((self.left() + WIDTH - 3 * RIGHT) / 2, bottom + 40, escape(self.axis.label)),
        ]
        for tick in self.axis.ticks:
            parts += [line(upright(tick), GRID), text(upright(tick)[0][0], bottom + 20, self.axis.spell(tick))]
        for row, label in enumerate(self.labels):
            weight = ' font-weight="bold"' if row in self.headings else ""
            parts.append(text(self.left() - 12, self.place(reference, row)[1] + 4, escape(label), "end", weight))
        return card(self.title, bottom + BOTTOM, [*parts, *marks, line(upright(reference), GREY, DASHED)])
