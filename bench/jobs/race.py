"""Checks a job's peers against nnpool, and times those that agree."""

import random
import time
import timeit
from dataclasses import dataclass

import numpy as np

from .job import Array, Job

# Of the mean magnitude. It is lenient, so that running sums which drift still count as peers.
FLOAT_TOLERANCE = 1e-3
# A peer that takes long, and this many times as long as another, gets no more turns.
HOPELESS, LONG_SECONDS = 4, 0.1
TURN_SECONDS = 0.01


@dataclass(frozen=True)
class Outcome:
    ours: float  # The least seconds for a call.
    peers: dict[str, float]
    wrong: list[str]


def agrees(ours: Array, theirs: Array, exact: bool) -> bool:
    if ours.shape != theirs.shape or ours.size == 0:
        return False
    if exact:
        return np.array_equal(ours, theirs)
    whole = np.issubdtype(ours.dtype, np.integer)
    tolerance = 1 if whole else FLOAT_TOLERANCE * np.abs(ours).mean()
    return bool(np.abs(np.subtract(ours, theirs, dtype=np.float64)).max() <= tolerance)


def take_turn(timer: timeit.Timer) -> float:
    """The least time of one call or more. In a short job, the first warms the caches."""
    samples = [timer.timeit(1)]
    while sum(samples) < TURN_SECONDS:
        samples.append(timer.timeit(1))
    return min(samples)


def race(job: Job, rounds: int) -> Outcome:
    expected = job.ours.result().copy()
    first_calls, wrong = {}, []
    for name, peer in job.peers.items():
        start = time.perf_counter()
        result = peer.result()
        seconds = time.perf_counter() - start
        if job.same_result and not agrees(expected, result, job.exact):
            wrong.append(name)
        else:
            first_calls[name] = seconds

    ways = job.peers | {"nnpool": job.ours}
    best = first_calls | {"nnpool": float("inf")}
    for _ in range(rounds):
        limit = max(LONG_SECONDS, HOPELESS * min((best[name] for name in first_calls), default=0))
        names = ["nnpool", *(name for name in first_calls if best[name] <= limit)]
        for name in random.sample(names, len(names)):
            best[name] = min(best[name], take_turn(timeit.Timer(ways[name].call)))
    return Outcome(best.pop("nnpool"), best, wrong)
