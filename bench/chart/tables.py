"""Each list's figures, as Markdown tables."""

import re
from collections.abc import Callable, Iterable
from statistics import geometric_mean, median

from .results import Case, figure, kinds_in, of_kind, speedups, split

CLEAR_LOSS = 0.95

Ratios = Callable[[list[Case]], list[float]]


def plain(text: str) -> str:
    """Keeps a name from being read as Markdown. An underscore inside a word is safe."""
    return re.sub(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def table(title: str, heading: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [heading, *rows]]
    return "\n".join([f"{title}:", "", lines[0], "|---" * len(heading) + "|", *lines[1:]])


def over_floor(cases: list[Case]) -> list[float]:
    return [case.over_floor for case in cases]


def mean_and_median(ratios: list[float]) -> str:
    return f"{figure(geometric_mean(ratios))} ({figure(median(ratios))})" if ratios else ""


def means_table(title: str, cases: list[Case], ratios: Ratios) -> str:
    kinds = kinds_in(cases)

    def row(name: str, part: list[Case]) -> list[str]:
        means = [mean_and_median(ratios(of_kind(part, kind))) for kind in kinds]
        return [f"{name} ({len(split(part, 'layer'))})", *means]

    rows = [row(plain(group), part) for group, part in split(cases, "group").items()]
    rows.append([cell and f"**{cell}**" for cell in row("All", cases)])
    return table(f"{title}, as geometric mean (median)", ["Group (layers)", *kinds], rows)


def spread_table(cases: list[Case]) -> str:
    kinds = kinds_in(cases)
    columns = [*(speedups(of_kind(cases, kind)) for kind in kinds), speedups(cases)]

    def count_below(limit: float) -> list[str]:
        return [str(sum(gain < limit for gain in gains)) for gains in columns]

    rows = [
        ["Geometric mean (median)", *map(mean_and_median, columns)],
        ["Worst", *(figure(min(gains)) if gains else "" for gains in columns)],
        ["Cases with a peer", *(str(len(gains)) for gains in columns)],
        ["Cases below 1", *count_below(1)],
        [f"Cases below {CLEAR_LOSS}", *count_below(CLEAR_LOSS)],
    ]
    return table("The whole list", ["Times faster", *kinds, "All"], rows)


def losses_table(cases: list[Case]) -> str:
    losses = [case for case in cases if case.speedup and case.speedup < 1]
    if not losses:
        return "No case is below 1."
    heading = ["Layer", "Type", "Layout", "Best peer", "Times faster", "Time over the floor"]
    rows = [
        [
            *map(plain, (case.layer, case.dtype, case.layout, case.peer)),
            *map(figure, (case.speedup, case.over_floor)),
        ]
        for case in sorted(losses, key=lambda case: case.speedup)
    ]
    return table("Losses", heading, rows)


def markdown(cases: list[Case]) -> str:
    blocks = []
    for source, listed in split(cases, "source").items():
        blocks += [
            f"### {plain(source)}",
            spread_table(listed),
            means_table("Times faster than the best peer", listed, speedups),
            means_table("Time over the floor", listed, over_floor),
            losses_table(listed),
        ]
    return "\n\n".join(blocks)
