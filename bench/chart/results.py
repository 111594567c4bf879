"""Reads the cases that nnpool_bench --tsv wrote."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

WIDTHS = {"f32": "f32", "s8": "8-bit", "u8": "8-bit", "f64": "f64"}
USUAL_KINDS = ["f32 NHWC", "f32 NCHW", "8-bit NHWC", "8-bit NCHW"]
# The other columns of times are those of nnpool and its peers.
YARDSTICKS = {"floor_us", "release_us", "best_peer_us"}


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
    microseconds: dict[str, float]  # The best method of each library that took part.

    @property
    def kind(self) -> str:
        layout = "NHWC" if self.layout.endswith("c") else "NCHW"
        return f"{WIDTHS.get(self.dtype, '16-bit')} {layout}"


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(f"{text!r} is not a time or a ratio of times")
    return float(text)


def case_of(row: dict[str, str]) -> Case:
    names = "list", "layer", "group", "dtype", "layout", "best_peer"
    speedup = positive(row["speedup"]) if row["speedup"] else None
    times = {
        column.removesuffix("_us"): positive(text)
        for column, text in row.items()
        if column.endswith("_us") and column not in YARDSTICKS and text
    }
    return Case(*(row[name] for name in names), speedup, positive(row["over_floor"]), times)


def read(path: Path) -> list[Case]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(
                file, delimiter="\t", quoting=csv.QUOTE_NONE, restkey="", restval=""
            )
            cases = [case_of(row) for row in rows]
    except KeyError as column:
        raise ValueError(f"{path}: no column {column}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if not cases or not speedups(first_list(cases)):
        raise ValueError(f"{path}: no case of the first list has a peer")
    return cases


def split(cases: Iterable[Case], field: str) -> dict[str, list[Case]]:
    parts = defaultdict(list)
    for case in cases:
        parts[getattr(case, field)].append(case)
    return dict(parts)


def first_list(cases: list[Case]) -> list[Case]:
    return split(cases, "source")[cases[0].source]


def of_kind(cases: list[Case], kind: str) -> list[Case]:
    return [case for case in cases if case.kind == kind]


def kinds_in(cases: list[Case]) -> list[str]:
    present = split(cases, "kind")
    return [kind for kind in dict.fromkeys([*USUAL_KINDS, *present]) if kind in present]


def speedups(cases: list[Case]) -> list[float]:
    return [case.speedup for case in cases if case.speedup]


def figure(value: float) -> str:
    """Three digits, as in 2.06, 10.0 and 123."""
    return f"{value:.{(value < 10) + (value < 100)}f}"
