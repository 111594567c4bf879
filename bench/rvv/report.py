"""Tabulates RVV's instruction counts beside NEON's, and fails if a mean is over its bound."""

import argparse
import csv
import sys
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

from neon.report import runs

Case = tuple[str, str, str, str]  # Layer, group, type and layout.
Counts = dict[Case, tuple[str, int]]  # Its kernel and instructions.

# The most instructions for one of NEON's, by the vectors' bits and the layout.
BOUNDS = {(128, "channels-last"): 1.5, (128, "planar"): 2.5, (256, "channels-last"): 1.0}


def read_counts(log: str) -> Counts:
    counts: Counts = {}
    for count, fields in runs(Path(log).read_text().splitlines()):
        layer, group, dtype, layout, kernel, verdict = fields
        if verdict != "right":
            sys.exit(f"{layer} {dtype} {layout}: the output of {kernel} is wrong")
        counts[layer, group, dtype, layout] = kernel, count
    return counts


def print_means(neon: Counts, rvv: Counts, bits: int) -> None:
    """Prints the ratio for each group of layers and for each width of element."""
    ratios: dict[tuple[str, str], list[float]] = defaultdict(list)
    for case, (_, count) in neon.items():
        _, group, dtype, layout = case
        for name in (group, "8-bit" if dtype in ("s8", "u8") else dtype):
            ratios[layout, name].append(rvv[case][1] / count)
    for (layout, name), values in sorted(ratios.items()):
        print(f"{bits} bits, {layout}, {name}: {geometric_mean(values):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsv", type=Path, required=True, help="where to write the table")
    for name in ("neon", "rvv128", "rvv256"):
        parser.add_argument(name, type=read_counts, help="what the counting program printed")
    arguments = parser.parse_args()
    neon, rvv = arguments.neon, {128: arguments.rvv128, 256: arguments.rvv256}

    rows = [["layer", "group", "dtype", "layout", "kernel", "neon", "rvv128", "rvv256"]]
    rows += [
        [*case, rvv[128][case][0], *(counts[case][1] for counts in (neon, *rvv.values()))]
        for case in neon
    ]
    with arguments.tsv.open("w", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
    for row in rows:
        print("{:20} {:14} {:5} {:13} {:17} {:>10} {:>10} {:>10}".format(*row))

    for bits, counts in rvv.items():
        print_means(neon, counts, bits)

    over = []
    for bits, counts in rvv.items():
        for layout in ("channels-last", "planar"):
            ratios = [counts[case][1] / neon[case][1] for case in neon if case[3] == layout]
            mean = geometric_mean(ratios)
            print(
                f"{bits} bits, {layout}: {mean:.2f}x NEON's instructions, in geometric mean over "
                f"{len(ratios)} cases; the highest is {max(ratios):.2f}x"
            )
            if mean > BOUNDS.get((bits, layout), mean):
                over.append(f"{layout} at {bits} bits")
    if over:
        sys.exit(f"Over the bound: {', '.join(over)}")


if __name__ == "__main__":
    main()
