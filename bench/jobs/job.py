"""What a job is, and what all tables build theirs from."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import EllipsisType
from typing import Any

import nnpool
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Way:
    """One way to do a job. Only the `inside` of its result is compared."""

    call: Callable[[], Any]
    inside: tuple[slice, ...] | EllipsisType = ...

    def result(self) -> Array:
        return np.asarray(self.call())[self.inside]


@dataclass(frozen=True)
class Job:
    ours: Way
    peers: dict[str, Way]
    exact: bool = True  # Otherwise a peer may round differently.
    same_result: bool = True  # Otherwise the peers solve a neighbouring problem.


# A job's arrays are made only when its turn comes.
NamedJobs = Iterator[tuple[str, Callable[[], Job]]]


@functools.lru_cache(maxsize=2)
def noise(shape: tuple[int, ...], dtype: str) -> Array:
    """Positive, with a long tail, so that even large windows differ in their maxima."""
    values = np.random.default_rng(0).standard_exponential(shape, np.float32)
    top = np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 255
    values *= top / values.max()
    return values.astype(dtype)


def pooling(x: Array, op: str, window: object = None, **keywords: object) -> Callable[[], Array]:
    """nnpool's call on one thread, into an output that is already there."""
    pool: Callable[..., Array] = nnpool.pool
    call = functools.partial(pool, x, window, op=op, threads=1, **keywords)
    return functools.partial(call, out=call())


def plane_pooling(x: Array, op: str, window: object, **keywords: object) -> Callable[[], Array]:
    """The same for an array whose axes are all spatial."""
    layout = f"n{'dhw'[-x.ndim :]}c"
    call = pooling(x[None, ..., None], op, window, layout=layout, **keywords)
    return lambda: call()[0, ..., 0]
