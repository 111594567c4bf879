"""The chart of time against window size: a row for each operator, a panel for each kind."""

import math
import re
from itertools import cycle
from xml.etree.ElementTree import Element

from .results import Case, kinds_in, of_kind, split
from .svg import AMBER, BLUE, GREEN, PURPLE, RED, TEAL, LogAxis, add, canvas, label, line, serialise

WIDTH, LEFT, TOP = 800, 62, 104
PANEL_WIDTH, PLOT_WIDTH, ROW_HEIGHT, PLOT_HEIGHT = 186, 164, 226, 172
LEGEND_Y, LEGEND_STEP = 62, 132
FULL_NAMES = {"ONNXRuntime": "ONNX Runtime"}

Style = dict[str, float | str]
OWN_STYLE: Style = {"stroke": BLUE, "stroke_width": 3.5}
# Dashes tell the peers apart where colours do not.
PEER_STYLES: list[Style] = [
    {"stroke": colour, "stroke_width": 1.7, "stroke_dasharray": dashes}
    for colour, dashes in [
        (RED, "none"),
        (GREEN, "7 3"),
        (AMBER, "2 2"),
        (PURPLE, "9 2 2 2"),
        (TEAL, "4 4"),
    ]
]


def window_of(case: Case) -> int:
    """The results hold no geometry, so the layer's name gives it."""
    match = re.search(r"_([1-9]\d*)x\1$", case.layer)
    if not match:
        raise ValueError(f"the name {case.layer!r} does not end in a window, as max_3x3 does")
    return int(match[1])


def duration(microseconds: float) -> str:
    for unit, size in ("s", 1e6), ("ms", 1e3):
        if microseconds >= size:
            return f"{microseconds / size:g} {unit}"
    return f"{microseconds:g} µs"


def decades_around(cases: list[Case]) -> list[float]:
    powers = [math.log10(time) for case in cases for time in case.microseconds.values()]
    return [10.0**power for power in range(math.floor(min(powers)), math.floor(max(powers)) + 2)]


def draw_legend(svg: Element, cases: list[Case]) -> dict[str, Style]:
    peers = sorted({name for case in cases for name in case.microseconds} - {"nnpool"})
    styles = {"nnpool": OWN_STYLE, **dict(zip(peers, cycle(PEER_STYLES)))}
    for place, (name, style) in enumerate(styles.items()):
        x = 8 + place * LEGEND_STEP
        line(svg, (x, LEGEND_Y), (x + 26, LEGEND_Y), **style)
        label(svg, FULL_NAMES.get(name, name), x + 31, LEGEND_Y + 4, fill=style["stroke"])
    return styles


def draw_lines(
    panel: Element, cases: list[Case], across: LogAxis, up: LogAxis, styles: dict[str, Style]
) -> None:
    for name, style in reversed(styles.items()):
        points = [
            (across.place(window_of(case)), up.place(case.microseconds[name]))
            for case in sorted(cases, key=window_of)
            if name in case.microseconds
        ]
        if points:
            series = add(panel, "g")
            add(series, "title", name)
            line(series, *points, **style)
            for x, y in points:
                add(series, "circle", cx=x, cy=y, r=2.2, fill=style["stroke"])


def draw_grid(
    panel: Element, across: LogAxis, up: LogAxis, windows: list[int], times: list[float]
) -> None:
    for time in times:
        line(panel, (across.start, up.place(time)), (across.end, up.place(time)), opacity=0.25)
    for window in windows:
        label(panel, str(window), across.place(window), up.start + 16, "middle")


def draw(cases: list[Case]) -> str:
    windows, times = sorted({window_of(case) for case in cases}), decades_around(cases)
    if len(windows) < 2:
        raise ValueError("a chart of windows needs at least two sizes")
    rows = split(cases, "group")
    height = TOP + len(rows) * ROW_HEIGHT - 10
    svg = canvas(
        "Time against window size, at stride 1 on one thread",
        "Lower is faster, and both axes are logarithmic. Each peer's line is its best method.",
        WIDTH,
        height,
    )
    styles = draw_legend(svg, cases)
    for row, (group, grouped) in enumerate(rows.items()):
        top = TOP + row * ROW_HEIGHT
        up = LogAxis(times[0], times[-1], top + PLOT_HEIGHT, top)
        for time in times:
            label(svg, duration(time), LEFT - 8, up.place(time) + 4, "end")
        for column, kind in enumerate(kinds_in(cases)):
            left = LEFT + column * PANEL_WIDTH
            across = LogAxis(windows[0], windows[-1], left, left + PLOT_WIDTH)
            panel = add(svg, "g")
            label(panel, f"{group}, {kind}", left, top - 8, font_weight="bold")
            draw_grid(panel, across, up, windows, times)
            draw_lines(panel, of_kind(grouped, kind), across, up, styles)
    label(svg, "Height and width of the window", (LEFT + WIDTH) / 2, height - 7, "middle")
    return serialise(svg)
