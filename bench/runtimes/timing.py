"""Turns by the rules of ../timing.c, with the cost of calling from Python taken off."""

import math
from collections.abc import Callable
from functools import cache
from itertools import repeat
from time import perf_counter

import numpy as np

from runtimes.call import CACHE_LINE, Call, Problem

BATCH_SECONDS = 20e-6
TURN_SECONDS = 500e-6
EVICTION_BYTES = 128 << 20


def smallest_like(problem: Problem) -> Problem:
    """The same operator on one window of two taps a side, which takes only the call's overhead."""
    axes = len(problem["window"])
    ones, twos, zeros = [1] * axes, [2] * axes, [0] * axes
    return problem | {
        "shape": [1, *twos, 1] if problem["channels_last"] else [1, 1, *twos],
        "output_shape": [1, 1, *ones],
        "window": twos,
        "stride": twos,
        "dilation": ones,
        "pad_before": zeros,
        "pad_after": zeros,
    }


def without_overhead(seconds: float, overhead: float) -> float:
    """A difference below the overhead is mostly noise, and a runtime has some overhead in C too."""
    return max(seconds - overhead, min(seconds, overhead))


@cache
def eviction_buffer() -> np.ndarray:
    return np.ones(EVICTION_BYTES, np.uint8)


class Stopwatch:
    """The least time that a function has taken, for each kind of turn."""

    def __init__(self, run: Callable[[], object]) -> None:
        self.run = run
        start = perf_counter()
        self.result = run()
        first = perf_counter() - start
        self.least = {"first": first, "warm": first, "cold": math.inf}

    def time_batch(self, kind: str, calls: int) -> float:
        run, loop = self.run, repeat(None, calls)
        start = perf_counter()
        for _ in loop:
            run()
        elapsed = perf_counter() - start
        self.least[kind] = min(self.least[kind], elapsed / calls)
        return elapsed

    def take_turn(self, kind: str) -> float:
        if kind == "cold":
            eviction_buffer()[::CACHE_LINE].max()
            self.time_batch(kind, 1)
        elif kind == "warm":
            spent, batches = 0.0, 0
            while batches < 2 or spent < TURN_SECONDS:
                spent += self.time_batch(kind, 1 + int(BATCH_SECONDS / self.least[kind]))
                batches += 1
        return self.least[kind]


class Timed:
    """A call, beside the same call on the smallest problem."""

    def __init__(self, call: Call, smallest: Call) -> None:
        self.call = call
        call.select()
        self.overhead = Stopwatch(smallest.run)  # First, so that it meets any lazy set-up.
        self.whole = Stopwatch(call.run)

    def output(self) -> np.ndarray:
        return self.call.output(self.whole.result)

    def seconds(self, kind: str) -> float:
        self.call.select()
        return without_overhead(self.whole.take_turn(kind), self.overhead.take_turn(kind))
