"""Runs the counting program under the emulator, and tabulates what it and the counter print."""

import argparse
import csv
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

GROUPS = {"f32": {"f32"}, "8-bit": {"s8", "u8"}}


@dataclass
class Case:
    layer: str
    dtype: str
    kernel: str
    ours: int
    peer: int | None = None  # The fewest of its variants that gave the right output.

    def ratio(self) -> float | None:
        return self.peer / self.ours if self.peer else None

    def cells(self) -> list[str]:
        ratio = self.ratio()
        compared = [str(self.peer), f"{ratio:.2f}"] if ratio else ["", ""]
        return [self.layer, self.dtype, self.kernel, str(self.ours), *compared]


def runs(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Pairs each count with the line that names its run, and passes other messages on."""
    count = None
    for line in lines:
        if line.startswith("instructions "):
            count = int(line.split()[1])
        elif not line.startswith("run\t"):
            sys.stderr.write(line)
        elif count is None:
            sys.exit("the emulator counted nothing: is the plugin loaded?")
        else:
            yield count, line.rstrip("\n").split("\t")[1:]
            count = None


def read_cases(lines: Iterable[str]) -> list[Case]:
    cases: list[Case] = []
    for count, (layer, dtype, who, method, verdict) in runs(lines):
        if who == "nnpool":
            if verdict != "right":
                sys.exit(f"{layer} {dtype}: the output of {method} is wrong")
            cases.append(Case(layer, dtype, method, count))
        elif verdict == "right":
            cases[-1].peer = min(count, cases[-1].peer or count)
        else:
            print(f"({layer} {dtype} is without {who} {method}, whose output differs)")
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsv", type=Path, required=True, help="where to write the table")
    parser.add_argument("command", nargs="+", help="the emulator and its arguments")
    arguments = parser.parse_args()
    done = subprocess.run(arguments.command, stderr=subprocess.PIPE, text=True, check=False)
    cases = read_cases(done.stderr.splitlines(keepends=True))
    if done.returncode:
        sys.exit(f"the counting program failed with status {done.returncode}")

    rows = [["layer", "dtype", "kernel", "instructions", "xnnpack", "ratio"]]
    rows += [case.cells() for case in cases]
    with arguments.tsv.open("w", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
    for row in rows:
        print("{:20} {:5} {:16} {:>12} {:>12} {:>6}".format(*row))
    for group, dtypes in GROUPS.items():
        ratios = [ratio for case in cases if case.dtype in dtypes and (ratio := case.ratio())]
        if ratios:
            print(
                f"{group}: XNNPACK executes {geometric_mean(ratios):.2f}x the instructions, in "
                f"geometric mean over {len(ratios)} cases; the lowest is {min(ratios):.2f}x"
            )


if __name__ == "__main__":
    main()
