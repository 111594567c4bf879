"""What a runtime is given, and what it hands back.

A problem has the keys of tests/peers' problems. Its `pad_after` is how far the last window reaches
past the input, so it needs no ceil mode. `whole` says that one window is the whole input.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

CACHE_LINE = 64
Problem = dict[str, Any]


@dataclass
class Call:
    run: Callable[[], object]
    # The output in the problem's layout, from what `run` returned.
    output: Callable[[Any], np.ndarray]
    # Restores any global setting before a turn.
    select: Callable[[], None] = lambda: None
    # Memory that the runtime points to but does not keep alive.
    borrowed: object = None


# One way to call a runtime. It gives None if it cannot do the problem.
Way = Callable[[Problem, np.ndarray], Call | None]


def placed(shape: Sequence[int], dtype: DTypeLike, offset: int) -> np.ndarray:
    """Zeros that start `offset` bytes into a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + 3 * CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE + offset
    return room[start : start + size].view(dtype).reshape(shape)


def spatial(problem: Problem, key: str) -> list[int]:
    return problem[key][1:-1] if problem["channels_last"] else problem[key][2:]


def quantised(problem: Problem) -> Problem:
    """The problem with both of its quantisations spelled out."""
    quant = problem.get("input_quant", [1.0, 0])
    return {"input_quant": quant, "output_quant": quant} | problem


def requantises(problem: Problem) -> bool:
    spelled = quantised(problem)
    return spelled["input_quant"] != spelled["output_quant"]
