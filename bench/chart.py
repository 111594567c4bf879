"""Draws the first list of a benchmark's TSV as SVG, and prints every list's tables as Markdown."""

import argparse
import csv
import math
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from xml.etree.ElementTree import Element, SubElement, indent, tostring

WIDTHS = {"f32": "f32", "s8": "8-bit", "u8": "8-bit", "f64": "f64"}
USUAL_CLASSES = ["f32 NHWC", "f32 NCHW", "8-bit NHWC", "8-bit NCHW"]
CLEAR_WIN = 1.1
# The chart has no background. These colours stand out from both white and near black.
INK, AHEAD, BEHIND = "#767d86", "#2f81f7", "#e5534b"
NAMES_WIDTH, PANEL_WIDTH, BARS_WIDTH, ROW_HEIGHT, TOP = 150, 185, 135, 17, 68
SHORTEST, LONGEST = 0.5, 64  # Bars are cut off here, but not their figures.


@dataclass(frozen=True)
class Case:
    source: str
    layer: str
    group: str
    dtype: str
    layout: str
    peer: str
    speedup: float | None
    over_floor: float

    @property
    def kind(self) -> str:
        layout = "NHWC" if self.layout.endswith("c") else "NCHW"
        return f"{WIDTHS.get(self.dtype, '16-bit')} {layout}"


def ratio(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(f"{text!r} is not a ratio of times")
    return float(text)


def read(path: Path) -> list[Case]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))
    names = "list", "layer", "group", "dtype", "layout", "best_peer"
    return [
        Case(
            *(row[name] for name in names),
            ratio(row["speedup"]) if row["speedup"] else None,
            ratio(row["over_floor"]),
        )
        for row in rows
    ]


def split(cases: Iterable[Case], field: str) -> dict[str, list[Case]]:
    parts = defaultdict(list)
    for case in cases:
        parts[getattr(case, field)].append(case)
    return parts


def mean(cases: list[Case], kind: str, field: str) -> float | None:
    values = [getattr(case, field) for case in cases if case.kind == kind and getattr(case, field)]
    return geometric_mean(values) if values else None


def kinds_in(cases: list[Case]) -> list[str]:
    present = split(cases, "kind")
    return [kind for kind in dict.fromkeys([*USUAL_CLASSES, *present]) if kind in present]


def figure(value: float | None) -> str:
    return f"{value:.{(value < 10) + (value < 100)}f}" if value else ""


def plain(text: str) -> str:
    """Keeps a name from being read as Markdown. An underscore inside a word is safe."""
    return re.sub(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def print_table(title: str, heading: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n{title}:\n\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def print_means(title: str, cases: list[Case], field: str) -> None:
    kinds = kinds_in(cases)

    def row(name: str, part: list[Case], style: Callable[[str], str] = str) -> list[str]:
        cells = [f"{name} ({len(split(part, 'layer'))})"]
        cells += [figure(mean(part, kind, field)) for kind in kinds]
        return [cell and style(cell) for cell in cells]

    rows = [row(plain(group), part) for group, part in split(cases, "group").items()]
    print_table(title, ["Group (layers)", *kinds], [*rows, row("All", cases, "**{}**".format)])


def print_tables(source: str, cases: list[Case]) -> None:
    print(f"\n### {plain(source)}")
    print_means("Times faster than the best peer", cases, "speedup")
    print_means("Time over the floor", cases, "over_floor")
    close = [case for case in cases if case.speedup and case.speedup < CLEAR_WIN]
    rows = [
        [*map(plain, (c.layer, c.dtype, c.layout, c.peer)), figure(c.speedup), figure(c.over_floor)]
        for c in sorted(close, key=lambda case: case.speedup)
    ]
    if rows:
        heading = ["Layer", "Type", "Layout", "Best peer", "Times faster", "Time over the floor"]
        print_table(f"Ties and losses, below {CLEAR_WIN}", heading, rows)
    else:
        print(f"\nNo case is below {CLEAR_WIN}.")


def add(parent: Element, tag: str, text: str | None = None, **attributes: float | str) -> Element:
    spelled = {
        key.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 1):g}"
        for key, value in attributes.items()
    }
    child = SubElement(parent, tag, spelled)
    child.text = text
    return child


def position(panel: int, speedup: float) -> float:
    along = math.log(min(max(speedup, SHORTEST), LONGEST) / SHORTEST, LONGEST / SHORTEST)
    return NAMES_WIDTH + panel * PANEL_WIDTH + along * BARS_WIDTH


def draw_axis(svg: Element, panel: int, kind: str, bottom: float) -> None:
    add(svg, "text", kind, x=position(panel, 1), y=TOP - 24, font_weight="bold")
    for tick in (1, 4, 16, 64):
        x = position(panel, tick)
        add(svg, "text", f"{tick}x", x=x, y=TOP - 7, text_anchor="middle")
        opacity = "1" if tick == 1 else "0.2"
        add(svg, "line", x1=x, x2=x, y1=TOP - 2, y2=bottom, stroke=INK, opacity=opacity)


def draw_row(svg: Element, y: float, name: str, speedups: list[float | None]) -> Element:
    row = add(svg, "g")
    add(row, "text", name, x=NAMES_WIDTH - 4, y=y + 12, text_anchor="end")
    for panel, speedup in enumerate(speedups):
        if speedup:
            left, right = sorted((position(panel, 1), position(panel, speedup)))
            colour = AHEAD if speedup >= 1 else BEHIND
            add(row, "rect", x=left, y=y + 2, width=right - left, height=12, fill=colour)
            add(row, "text", figure(speedup), x=right + 4, y=y + 12)
    return row


def draw(cases: list[Case]) -> str:
    title = "How many times faster nnpool is than the best peer of each case, on one thread"
    kinds = kinds_in(cases)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img", fill=INK)
    svg.attrib |= {"font-family": "sans-serif", "font-size": "12"}
    add(svg, "title", title)
    add(svg, "text", title, x=8, y=18, font_size=14, font_weight="bold")
    y = TOP
    for group in split(cases, "group").values():
        for layer, part in split(group, "layer").items():
            draw_row(svg, y, layer, [mean(part, kind, "speedup") for kind in kinds])
            y += ROW_HEIGHT
        y += ROW_HEIGHT // 2
    means = [mean(cases, kind, "speedup") for kind in kinds]
    draw_row(svg, y, "geometric mean", means).set("font-weight", "bold")
    for panel, kind in enumerate(kinds):
        draw_axis(svg, panel, kind, y + ROW_HEIGHT)
    width, height = NAMES_WIDTH + max(len(kinds), 3) * PANEL_WIDTH, y + ROW_HEIGHT + 8
    svg.attrib |= {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what nnpool_bench --tsv wrote")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    try:
        lists = split(read(arguments.results), "source")
        first = next(iter(lists.values()), [])
        if not any(case.speedup for case in first):
            raise ValueError("no case of the first list has a peer")
        arguments.chart.write_text(draw(first), encoding="utf-8")
    except KeyError as column:
        sys.exit(f"{arguments.results}: no column {column}")
    except ValueError as error:
        sys.exit(f"{arguments.results}: {error}")
    except OSError as error:
        sys.exit(str(error))
    for source, cases in lists.items():
        print_tables(source, cases)


if __name__ == "__main__":
    main()
