"""The chart of the gain over the best peer: a dot for each case, in a column for each list."""

from statistics import median
from xml.etree.ElementTree import Element

from .results import USUAL_KINDS, Case, figure, of_kind, speedups, split
from .svg import BLUE, RED, LogAxis, add, canvas, label, line, serialise

WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 800, 340, 48, 76, 296
PANEL_WIDTH, COLUMN_WIDTH, DOTS_WIDTH = 187, 82, 48
TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]
# Its multiples fall evenly across a column, so dots of like gain lie apart.
GOLDEN_RATIO = 1.618034


def draw_axis(svg: Element, gains: list[float]) -> LogAxis:
    highest = max(2, *gains)
    top_tick = next((tick for tick in TICKS if tick >= highest), highest)
    axis = LogAxis(min(0.5, *gains), top_tick, BOTTOM, TOP)
    for tick in TICKS:
        if axis.low <= tick <= axis.high:
            y = axis.place(tick)
            label(svg, f"{tick}x", LEFT - 6, y + 4, "end")
            line(svg, (LEFT, y), (WIDTH - 4, y), opacity=1 if tick == 1 else 0.2)
    return axis


def draw_column(svg: Element, axis: LogAxis, x: float, name: str, gains: list[float]) -> None:
    column = add(svg, "g")
    for rank, gain in enumerate(sorted(gains)):
        aside = (rank * GOLDEN_RATIO % 1 - 0.5) * DOTS_WIDTH
        colour = BLUE if gain >= 1 else RED
        add(column, "circle", cx=x + aside, cy=axis.place(gain), r=2.6, fill=colour, opacity=0.75)
    y, reach = axis.place(median(gains)), DOTS_WIDTH / 2 + 7
    line(column, (x - reach, y), (x + reach, y), stroke_width=3)
    label(column, name, x, BOTTOM + 20, "middle")
    label(column, f"{figure(median(gains))}x", x, BOTTOM + 37, "middle", font_weight="bold")


def draw(tuned: list[Case], drawn: list[Case]) -> str:
    svg = canvas(
        "How many times faster nnpool is than the best peer, on one thread",
        f"{len(split(tuned, 'layer'))} layers that it was tuned on, and "
        f"{len(split(drawn, 'layer'))} random ones. "
        "A dot is one case, red where nnpool is slower. A bar is the median.",
        WIDTH,
        HEIGHT,
    )
    axis = draw_axis(svg, speedups(tuned + drawn))
    label(svg, "median", 8, BOTTOM + 37)
    for panel, kind in enumerate(USUAL_KINDS):
        centre = LEFT + (panel + 0.5) * PANEL_WIDTH
        label(svg, kind, centre, TOP - 11, "middle", font_weight="bold")
        if panel:
            edge = LEFT + panel * PANEL_WIDTH
            line(svg, (edge, TOP - 22), (edge, HEIGHT - 4), opacity=0.35)
        for name, cases, side in ("tuned", tuned, -0.5), ("random", drawn, 0.5):
            if gains := speedups(of_kind(cases, kind)):
                draw_column(svg, axis, centre + side * COLUMN_WIDTH, name, gains)
    return serialise(svg)
