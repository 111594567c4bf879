"""Draws the manual's explanatory pictures. Every window, pad and result in them is nnpool's own."""

import argparse
import math
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import nnpool
import numpy as np
from chart.svg import AMBER, BLUE, INK, RED, add, canvas, label, line, serialise

WIDTH, CELL, CELL_HEIGHT, WINDOW_STEP = 800, 36, 24, 16

GEOMETRY_INPUTS = 8
GEOMETRIES: list[tuple[dict[str, Any], str]] = [
    ({"window": 3, "stride": 2}, "Windows of 3 start 2 apart. No window reaches the last input."),
    ({"window": 3, "stride": 2, "dilation": 2}, "Each window reads every second input."),
    (
        {"window": 3, "stride": 2, "pad": 1},
        "One pad is added at each end. Here no window reaches the second.",
    ),
    (
        {"window": 3, "stride": 2, "pad": "same"},
        "Just enough pads to give ceil(inputs / stride) outputs. An odd pad goes at the end.",
    ),
    (
        {"window": 3, "stride": 2, "ceil": True},
        "The number of outputs is rounded up, so the last window hangs over the end.",
    ),
]
ADAPTIVE_INPUTS, ADAPTIVE_OUTPUTS = 10, 4
TIED_PAIRS = [(-3, -2), (2, 3), (3, 4)]
TIE_RULES = {
    "Ties to even": round,
    "Ties away from zero": lambda mean: math.copysign(math.ceil(abs(mean)), mean),
    "Ties upwards": math.ceil,
}


def draw_cell(svg: Element, x: float, y: float, text: str, colour: str, **style: str) -> None:
    box = {"x": x - CELL / 2 + 1.5, "y": y, "width": CELL - 3, "height": CELL_HEIGHT, "rx": 3}
    add(svg, "rect", **box, fill=colour, fill_opacity=0.12, stroke=colour, **style)
    label(svg, text, x, y + 16.5, "middle", fill=colour)


def draw_window(svg: Element, y: float, taps: list[tuple[float, bool]], name: str) -> None:
    """Each tap is its place, and whether it is inside the input."""
    line(svg, (taps[0][0], y), (taps[-1][0], y), stroke=BLUE, stroke_width=1.5, opacity=0.6)
    for x, inside in taps:
        add(svg, "circle", cx=x, cy=y, r=4.5, fill=BLUE if inside else "none", stroke=BLUE)
    label(svg, name, taps[-1][0] + 12, y + 4, fill=BLUE)


def draw_geometry_row(svg: Element, y: float, keywords: dict[str, Any], remark: str) -> None:
    resolved = nnpool.explain(
        (1, GEOMETRY_INPUTS, 1), layout="nwc", op="max", dtype="f32", **keywords
    )
    first, end = -resolved.pad_before[0], GEOMETRY_INPUTS + resolved.pad_after[0]
    windows = [
        [
            first + output * resolved.stride[0] + tap * resolved.dilation[0]
            for tap in range(resolved.window[0])
        ]
        for output in range(resolved.output_shape[1])
    ]

    def place(index: int) -> float:
        return 400 + index * CELL

    line(svg, (8, y - 10), (WIDTH - 8, y - 10), opacity=0.25)
    call = ", ".join(f"{name}={value!r}" for name, value in keywords.items()).replace("'", '"')
    label(svg, call, 8, y + 16, font_weight="bold")
    for number, text in enumerate(textwrap.wrap(remark, 48)):
        label(svg, text, 8, y + 36 + number * 17)
    for index in range(first, max(end, windows[-1][-1] + 1)):
        if 0 <= index < GEOMETRY_INPUTS:
            draw_cell(svg, place(index), y, str(index), INK)
        elif index < end:
            draw_cell(svg, place(index), y, "pad", AMBER)
        else:
            draw_cell(svg, place(index), y, "over", RED, stroke_dasharray="3 2")
    for output, window in enumerate(windows):
        taps = [(place(index), 0 <= index < GEOMETRY_INPUTS) for index in window]
        draw_window(svg, y + CELL_HEIGHT + 12 + output * WINDOW_STEP, taps, f"output {output}")


def geometry() -> Element:
    top, row_height = 66, 110
    svg = canvas(
        f"Where the windows lie on one axis of {GEOMETRY_INPUTS} inputs",
        "A blue line is one output's window. Its dots are its taps, hollow outside the input.",
        WIDTH,
        top + len(GEOMETRIES) * row_height - 12,
    )
    for row, (keywords, remark) in enumerate(GEOMETRIES):
        draw_geometry_row(svg, top + row * row_height, keywords, remark)
    return svg


def adaptive_bins() -> list[range]:
    """Where each input is its own index, a bin's min and max are its ends."""
    indices = np.arange(ADAPTIVE_INPUTS, dtype=np.uint8).reshape(1, -1, 1)
    firsts, lasts = (
        nnpool.pool(indices, op=op, adaptive=[ADAPTIVE_OUTPUTS], layout="nwc").ravel().tolist()
        for op in ("min", "max")
    )
    return [range(first, last + 1) for first, last in zip(firsts, lasts, strict=True)]


def adaptive() -> Element:
    top, left, step = 56, 26, 22
    bins = adaptive_bins()
    svg = canvas(
        f"Adaptive pooling from {ADAPTIVE_INPUTS} inputs to {ADAPTIVE_OUTPUTS} outputs",
        f"A bin is {ADAPTIVE_INPUTS / ADAPTIVE_OUTPUTS:g} inputs wide, rounded outwards at both "
        "ends. So two bins share each amber input.",
        600,
        top + CELL_HEIGHT + len(bins) * step + 8,
    )
    for index in range(ADAPTIVE_INPUTS):
        shared = sum(index in inputs for inputs in bins) > 1
        draw_cell(svg, left + index * CELL, top, str(index), AMBER if shared else INK)
    for output, inputs in enumerate(bins):
        taps = [(left + index * CELL, True) for index in inputs]
        name = f"output {output}: inputs {inputs[0]} to {inputs[-1]}"
        draw_window(svg, top + CELL_HEIGHT + 16 + output * step, taps, name)
    return svg


def dialects_by_results() -> dict[tuple[int, ...], list[str]]:
    pairs = np.array(TIED_PAIRS, np.int8).reshape(-1, 1, 2, 1)
    dialects = defaultdict(list)
    for dialect in nnpool.DIALECTS:
        means = nnpool.pool(pairs, op="avg", global_=True, layout="nhwc", dialect=dialect)
        dialects[tuple(means.ravel().tolist())].append(dialect)
    return dict(dialects)


def draw_number_line(svg: Element, y: float, means: list[float], results: tuple[int, ...]) -> None:
    numbers = range(math.floor(min(means)), math.ceil(max(means)) + 1)

    def place(value: float) -> float:
        return 356 + (value - numbers[0]) * 60

    line(svg, (place(numbers[0]) - 14, y), (place(numbers[-1]) + 14, y))
    for number in numbers:
        line(svg, (place(number), y - 4), (place(number), y + 4))
        style = {"fill": BLUE, "font_weight": "bold", "font_size": 16} if number in results else {}
        label(svg, str(number), place(number), y + 22, "middle", **style)
    for mean, result in zip(means, results, strict=True):
        start, end = place(mean), place(result)
        add(svg, "circle", cx=start, cy=y, r=4.5, fill=AMBER)
        label(svg, f"{mean:g}", start, y + 22, "middle", fill=AMBER)
        arc = f"M{start:g},{y - 6} C{start:g},{y - 30} {end:g},{y - 30} {end:g},{y - 12}"
        add(svg, "path", d=arc, fill="none", stroke=BLUE, stroke_width=2)
        add(svg, "path", d=f"M{end - 5:g},{y - 13} h10 l-5,9 z", fill=BLUE)


def ties() -> Element:
    top, row_height = 56, 84
    means = [sum(pair) / 2 for pair in TIED_PAIRS]
    names = {tuple(map(rule, means)): name for name, rule in TIE_RULES.items()}
    dialects = dialects_by_results()
    svg = canvas(
        "What the dialects do to a tie",
        "The mean of two s8 values (amber) lies halfway between two integers. "
        "The arrow leads to the output (blue).",
        WIDTH,
        top + len(dialects) * row_height,
    )
    for row, (results, members) in enumerate(dialects.items()):
        y = top + row * row_height
        line(svg, (8, y), (WIDTH - 8, y), opacity=0.25)
        label(svg, names[results], 8, y + 24, font_weight="bold")
        for number, text in enumerate(
            textwrap.wrap(", ".join(members), 50, break_on_hyphens=False)
        ):
            label(svg, text, 8, y + 44 + number * 17)
        draw_number_line(svg, y + 44, means, results)
    return svg


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the pictures")
    folder = parser.parse_args().folder
    for name, picture in ("geometry", geometry), ("adaptive", adaptive), ("ties", ties):
        (folder / f"{name}.svg").write_text(serialise(picture()), encoding="utf-8")


if __name__ == "__main__":
    main()
