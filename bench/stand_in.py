"""A worker for the tests, with NumPy in the place of the three runtimes."""

import os

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from runtimes.call import CACHE_LINE, Call, Problem
from runtimes.worker import serve


def unpadded_max(problem: Problem, x: np.ndarray) -> Call | None:
    if not problem["channels_last"]:
        return None
    down, across = problem["stride"]
    windows = sliding_window_view(x, problem["window"], (1, 2))[:, ::down, ::across]
    return Call(lambda: windows.max((-2, -1)), lambda y: y)


def zeros(problem: Problem, x: np.ndarray) -> Call:
    return Call(lambda: np.zeros(problem["output_shape"], x.dtype), lambda y: y)


def refuse(_problem: Problem, x: np.ndarray) -> Call:
    raise RuntimeError(
        f"offset {x.ctypes.data % CACHE_LINE}\non {len(os.sched_getaffinity(0))} core"
    )


serve(
    "Runtimes: a stand-in.",
    {
        "ONNXRuntime": {"zeros": zeros},
        "PyTorch": {"refusal": refuse},
        "LiteRT": {"numpy": unpadded_max},
    },
)
