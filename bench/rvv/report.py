"""Tabulates RVV's instruction counts beside NEON's, and fails if a mean is over its bound."""

import argparse
import csv
import sys
from pathlib import Path
from statistics import geometric_mean

from neon.report import runs

Case = tuple[str, str, str]  # Layer, type and layout.
Counts = dict[Case, tuple[str, int]]  # Its kernel and instructions.

# The most instructions for one of NEON's, by the vectors' bits and the layout.
BOUNDS = {(128, "channels-last"): 1.5, (128, "planar"): 2.5, (256, "channels-last"): 1.0}


def read_counts(log: str) -> Counts:
    counts: Counts = {}
    for count, (layer, dtype, layout, kernel, verdict) in runs(Path(log).read_text().splitlines()):
        if verdict != "right":
            sys.exit(f"{layer} {dtype} {layout}: the output of {kernel} is wrong")
        counts[layer, dtype, layout] = kernel, count
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsv", type=Path, required=True, help="where to write the table")
    for name in ("neon", "rvv128", "rvv256"):
        parser.add_argument(name, type=read_counts, help="what the counting program printed")
    arguments = parser.parse_args()
    neon, rvv = arguments.neon, {128: arguments.rvv128, 256: arguments.rvv256}

    rows = [["layer", "dtype", "layout", "kernel", "neon", "rvv128", "rvv256"]]
    rows += [
        [*case, rvv[128][case][0], *(counts[case][1] for counts in (neon, *rvv.values()))]
        for case in neon
    ]
    with arguments.tsv.open("w", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
    for row in rows:
        print("{:20} {:5} {:13} {:17} {:>10} {:>10} {:>10}".format(*row))

    over = []
    for bits, counts in rvv.items():
        for layout in ("channels-last", "planar"):
            ratios = [counts[case][1] / neon[case][1] for case in neon if case[2] == layout]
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
