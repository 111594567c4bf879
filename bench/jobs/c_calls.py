"""The calls of the C interface that the Python package does not make, through ctypes.

NNPOOL_LIBRARY names the shared library.
"""

import ctypes
import functools
import os
from collections.abc import Callable
from ctypes import byref, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

import numpy as np

from .job import Array

PLAN_WORDS = (256 + 96 * ctypes.sizeof(c_void_p)) // 8  # NNPOOL_PLAN_BYTES


class Desc(ctypes.Structure):
    """nnpool_desc, with the fields that these jobs leave zero as `rest`."""

    _fields_ = (
        *[(name, c_int32) for name in ("struct_size", "flags", "op", "dtype", "layout", "rank")],
        ("shape", c_int64 * 5),
        *[(name, c_int32 * 3) for name in ("window", "stride", "dilation", "before", "after")],
        ("padding", c_int32),
        ("rest", c_int64 * 20),
    )


class Buffers(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("reserved", c_uint32),
        *[
            field
            for name in ("input", "output", "workspace", "indices")
            for field in ((name, c_void_p), (f"{name}_bytes", c_size_t))
        ],
    )


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(os.environ["NNPOOL_LIBRARY"])
    loaded.nnpool_plan_workspace.restype = c_size_t
    return loaded


def require(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"nnpool failed with status {status}")


def describe(fields: dict[str, Any]) -> Desc:
    """From the `desc` of nnpool.explain(), for a plain window with SAME or VALID padding."""
    scalars = {name: fields[name] for name in ("op", "dtype", "layout", "rank", "padding")}
    arrays = {name: tuple(fields[name]) for name in ("shape", "window", "stride")}
    return Desc(ctypes.sizeof(Desc), **scalars, **arrays)


def span(array: Array) -> tuple[c_void_p, c_size_t]:
    return c_void_p(array.ctypes.data), c_size_t(array.nbytes)


def without_plan(desc: Desc, x: Array, y: Array) -> Callable[[], Array]:
    def call() -> Array:
        require(library().nnpool_pool(byref(desc), *span(x), *span(y), None))
        return y

    return call


def with_plan(desc: Desc, x: Array, y: Array) -> Callable[[], Array]:
    plan = (c_uint64 * PLAN_WORDS)()
    require(library().nnpool_plan_init(plan, byref(desc), None, None))
    workspace = np.ones(library().nnpool_plan_workspace(plan), np.uint8)

    def call() -> Array:
        buffers = Buffers(ctypes.sizeof(Buffers), 0, *span(x), *span(y), *span(workspace))
        require(library().nnpool_run(plan, byref(buffers), None))
        return y

    return call
