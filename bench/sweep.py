"""Times nnpool on random problems beside a copy with the same memory traffic, on one thread."""

import argparse
import math
import random
import timeit
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import nnpool
import numpy as np
from numpy.typing import NDArray

# A choice that is listed more often is drawn more often.
KINDS = [*["small"] * 3, "block", "sliding", "strided", "dilated", "thin", "global", "adaptive"]
AXES = ["w", "hw", "hw", "hw", "dhw"]
BATCHES = [1, 1, 1, 2, 8]
CHANNELS = [1, 1, 1, 2, 3, 3, 4, 8, 10, 16, 24, 32, 42, 64, 96, 128, 256, 366, 512]
DTYPES = [*["f32"] * 4, *["s8", "u8"] * 2, "f16", "bf16", "s16", "u16", "f64"]

NUMPY_KINDS = {"f": "float", "s": "int", "u": "uint"}
ELEMENTS = (1e5, 4e6)
SHORTEST_AXIS = 6
MOST_TAPS = 3e8  # In all windows together, so that even a tap-by-tap kernel ends.
ROUNDS, CALLS_IN_A_TURN = 4, 3
SLOW_SECONDS = 0.05  # One such call is measure enough.
SLOWEST_SHOWN = 15


@dataclass(frozen=True)
class Problem:
    kind: str
    shape: tuple[int, ...]
    keywords: dict[str, Any]

    def explain(self) -> nnpool.Explanation:
        return nnpool.explain(self.shape, **self.keywords)


def log_uniform(rng: random.Random, low: float, high: float) -> int:
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def draw_window(rng: random.Random, kind: str, sizes: list[int]) -> dict[str, Any]:
    """The order of the draws fixes what a seed means, so some are made for kinds that drop them."""
    shortest = min(sizes)
    sliding = {"stride": 1, "pad": rng.choice(["same", "valid"])}
    long = min(log_uniform(rng, 5, 4000 if len(sizes) == 1 else 255), shortest)
    match kind:
        case "global":
            return {"global_": True}
        case "adaptive":
            return {"adaptive": [log_uniform(rng, 2, size) for size in sizes]}
        case "thin":
            along = rng.randrange(len(sizes))
            return sliding | {"window": [long if i == along else 1 for i in range(len(sizes))]}
        case "dilated":
            return sliding | {"window": min(rng.randint(2, 13), shortest // 2), "dilation": 2}
    small = {"window": rng.randint(2, 3), "stride": rng.randint(1, 2)}
    block = min(log_uniform(rng, 2, 32), shortest)
    by_kind = {
        "small": small,
        "block": {"window": block, "stride": block},
        "sliding": {"window": long},
        "strided": {"window": long, "stride": rng.randint(2, 4)},
    }
    return sliding | by_kind[kind]


def draw_problem(rng: random.Random) -> Problem:
    while True:
        kind, axes = rng.choice(KINDS), rng.choice(AXES)
        batch, channels = rng.choice(BATCHES), rng.choice(CHANNELS)
        pixels = log_uniform(rng, *ELEMENTS) / batch / channels
        sizes = [round(pixels ** (1 / len(axes)) * rng.uniform(0.7, 1.4)) for _ in axes]
        if min(sizes) < SHORTEST_AXIS:
            continue
        if rng.random() < 0.5:
            layout, shape = f"nc{axes}", (batch, channels, *sizes)
        else:
            layout, shape = f"n{axes}c", (batch, *sizes, channels)
        keywords = {"layout": layout, "op": rng.choice(["max", "avg"]), "dtype": rng.choice(DTYPES)}
        problem = Problem(kind, shape, keywords | draw_window(rng, kind, sizes))
        resolved = problem.explain()
        if math.prod(resolved.output_shape + resolved.window) <= MOST_TAPS:
            return problem


def make_input(shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
    """Whole numbers that every type holds exactly."""
    numbers = np.random.default_rng(0).integers(1, 120, shape, np.uint8)
    if dtype == "bf16":
        return (numbers.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return numbers.astype(NUMPY_KINDS[dtype[0]] + dtype[1:])


def times_a_copy(problem: Problem) -> float:
    x = make_input(problem.shape, problem.keywords["dtype"])
    y = nnpool.pool(x, threads=1, **problem.keywords)
    source, target = np.ones((2, (x.nbytes + y.nbytes) // 2), np.uint8)
    copy = timeit.Timer(lambda: np.copyto(target, source))
    pool = timeit.Timer(lambda: nnpool.pool(x, out=y, threads=1, **problem.keywords))
    copy_seconds: list[float] = []
    pool_seconds: list[float] = []
    for _ in range(ROUNDS):
        copy_seconds += copy.repeat(CALLS_IN_A_TURN, number=1)
        pool_seconds.append(pool.timeit(1))
        if min(pool_seconds) > SLOW_SECONDS:
            break
        pool_seconds += pool.repeat(CALLS_IN_A_TURN - 1, number=1)
    return min(pool_seconds) / min(copy_seconds)


def report(results: list[tuple[float, Problem]]) -> None:
    print("The slowest problems, in times a copy:")
    for ratio, problem in sorted(results, key=lambda result: -result[0])[:SLOWEST_SHOWN]:
        resolved = problem.explain()
        print(f"{ratio:8.1f}  {resolved.kernel:22}  nnpool bench {resolved.flags}")

    groups = defaultdict(list)
    for ratio, problem in results:
        for name in (problem.kind, problem.keywords["dtype"], "all"):
            groups[name].append(ratio)
    print(f"\n{'group':8} {'problems':>8} {'median':>8} {'90th':>8} {'99th':>8} {'worst':>8}")
    for name in dict.fromkeys([*KINDS, *DTYPES, "all"]):
        if ratios := groups[name]:
            figures = np.percentile(ratios, [50, 90, 99, 100])
            print(f"{name:8} {len(ratios):8}", *(f"{figure:8.1f}" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--count", type=int, default=500, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be at least 1")
    rng = random.Random(arguments.seed)
    problems = [draw_problem(rng) for _ in range(arguments.count)]
    report([(times_a_copy(problem), problem) for problem in problems])


if __name__ == "__main__":
    main()
