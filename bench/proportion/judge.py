"""Runs nnpool_proportion under the instruction counter, and holds each count to its bound."""

import argparse
import statistics
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

# The most instructions for each element of input and output, by instruction set and class.
BOUNDS = {
    "avx2": {"plain": 100, "indices": 260, "lp": 160},
    "portable": {"plain": 220, "indices": 360, "lp": 360},
    "rvv": {"vectors": 100, "plain": 750, "indices": 850, "lp": 850},
}
SCALES = 4  # The runs for each seed.
WORST_SHOWN = 10


@dataclass(frozen=True)
class Run:
    cost: float  # Instructions for each element.
    cost_class: str
    kernel: str
    flags: str

    def __str__(self) -> str:
        return f"{self.cost:8.1f}  {self.cost_class:7}  {self.kernel:22}  {self.flags}"


def read_runs(lines: Iterable[str]) -> Iterator[Run]:
    instructions = 0
    for line in lines:
        match line.strip().split(maxsplit=4):
            case ["instructions", count]:
                instructions = int(count)
            case ["run", elements, cost_class, kernel, flags]:
                if instructions == 0:
                    sys.exit(f"Not counted: {flags}")
                # Most types run in plain C on RISC-V, whose bounds would hide a slow vector kernel.
                if kernel.startswith("rvv-"):
                    cost_class = "vectors"
                yield Run(instructions / int(elements), cost_class, kernel, flags)
                instructions = 0
            case _:
                print(line, end="", file=sys.stderr)


def hold(runs: Iterable[Run], bounds: dict[str, int], expected: int) -> list[Run]:
    """Stops at the first run over its bound, as the next such may take an emulator hours."""
    held = []
    for run in runs:
        if run.cost > bounds[run.cost_class]:
            sys.exit(f"Over the bound of {bounds[run.cost_class]}:\n{run}")
        held.append(run)
    if len(held) != expected:
        sys.exit(f"Only {len(held)} of {expected} runs ended.")
    return held


def report(runs: list[Run], bounds: dict[str, int]) -> None:
    for run in sorted(runs, key=lambda run: -run.cost / bounds[run.cost_class])[:WORST_SHOWN]:
        print(run)
    for cost_class, bound in bounds.items():
        if costs := [run.cost for run in runs if run.cost_class == cost_class]:
            figures = f"median {statistics.median(costs):.1f}, worst {max(costs):.1f}"
            print(f"{cost_class}: {len(costs)} runs, {figures}, bound {bound}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--isa", choices=BOUNDS, required=True)
    parser.add_argument("--kernel", help="force this kernel")
    parser.add_argument("--seed", type=int, default=1, help="the first problem's")
    parser.add_argument("--count", type=int, required=True, help="problems, each at four scales")
    parser.add_argument("command", nargs="+", help="the emulator, its flags and the program")
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be at least 1")

    command = [*arguments.command, str(arguments.seed), str(arguments.count), arguments.isa]
    command += [arguments.kernel] if arguments.kernel else []
    bounds = BOUNDS[arguments.isa]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as counter:
        try:
            runs = hold(read_runs(counter.stderr or []), bounds, SCALES * arguments.count)
        finally:
            counter.kill()
    print(f"Instructions for each element with {arguments.isa}, nearest to their bounds first:")
    report(runs, bounds)


if __name__ == "__main__":
    main()
