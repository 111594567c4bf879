"""Translates a call of a PyTorch pooling operator into nnpool's terms.

Whatever PyTorch would refuse is declined, so that PyTorch raises its own error.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch

from nnpool._core import explain, prepare

Sizes = tuple[int, ...]
Keywords = dict[str, Any]

_FLOATS = {torch.float32: "f32", torch.float64: "f64", torch.float16: "f16", torch.bfloat16: "bf16"}
_DTYPES = _FLOATS | {torch.int8: "s8", torch.uint8: "u8", torch.int16: "s16"}


class Declined(Exception):
    """The call is PyTorch's to run. The argument is the reason, as `Calls.reasons` counts it."""


@dataclass(frozen=True, eq=False)
class Operator:
    op: str
    axes: int
    translate: Callable[..., Keywords]
    indices: bool


@dataclass(frozen=True, slots=True)
class Problem:
    plan: object
    output_shape: Sizes
    output_strides: Sizes
    bytes: tuple[int, int, int]  # Of the input, the output and the indices.
    input_strides: Sizes  # Those that the plan reads.
    is_dense: bool  # Whether the input has them.


def _require(condition: bool, reason: str = "arguments") -> None:
    if not condition:
        raise Declined(reason)


def _per_axis(values: Sizes, axes: int, least: int) -> Sizes:
    _require(len(values) in (1, axes) and min(values) >= least)
    return values * (axes // len(values))


def _windows(axes: int, window: Sizes, stride: Sizes, pad: Sizes, ceil: bool) -> Keywords:
    window, pad = _per_axis(window, axes, 1), _per_axis(pad, axes, 0)
    _require(all(2 * p <= w for p, w in zip(pad, window, strict=True)))
    stride = _per_axis(stride or window, axes, 1)
    return {"window": window, "stride": stride, "pad": pad, "ceil": ceil}


def _max(
    sizes: Sizes,
    dtype: torch.dtype,
    window: Sizes,
    stride: Sizes = (),
    pad: Sizes = (0,),
    dilation: Sizes = (1,),
    ceil: bool = False,
) -> Keywords:
    axes = len(sizes)
    _require(dtype in _FLOATS or axes > 1, "dtype")
    return _windows(axes, window, stride, pad, ceil) | {"dilation": _per_axis(dilation, axes, 1)}


def _average(
    sizes: Sizes,
    dtype: torch.dtype,
    window: Sizes,
    stride: Sizes = (),
    pad: Sizes = (0,),
    ceil: bool = False,
    include_pad: bool = True,
    divisor: int | None = None,
) -> Keywords:
    _require(dtype in _FLOATS, "dtype")
    keywords = _windows(len(sizes), window, stride, pad, ceil)
    if len(sizes) == 3:
        _require(all(w <= size for w, size in zip(keywords["window"], sizes, strict=True)))
    _require(divisor is None or divisor > 0)
    return keywords | {
        "divisor": divisor or ("padded" if include_pad else "inside"),
        "ordered": dtype == torch.float32,
    }


def _adaptive(sizes: Sizes, dtype: torch.dtype, output_size: Sizes) -> Keywords:
    _require(dtype in _FLOATS, "dtype")
    _require(len(output_size) == len(sizes) and min(output_size) >= 1)
    return {"global_": True} if max(output_size) == 1 else {"adaptive": output_size}


OPERATORS = {
    name.format(axes): Operator(op, axes, translate, indices)
    for name, op, translate, indices in (
        ("max_pool{}d", "max", _max, False),
        ("max_pool{}d_with_indices", "max", _max, True),
        ("avg_pool{}d", "avg", _average, False),
        ("adaptive_max_pool{}d", "max", _adaptive, True),
        ("adaptive_avg_pool{}d", "avg", _adaptive, False),
    )
    for axes in (1, 2, 3)
}


def _channels_last_order(rank: int) -> Sizes:
    return (0, *range(2, rank), 1)


def _looks_channels_last(shape: Sizes, strides: Sizes) -> bool:
    """PyTorch's guess at a memory format: the strides grow in channels-last order, gaps or not."""
    extent = 1
    for axis in reversed(_channels_last_order(len(shape))):
        if strides[axis] < extent or (axis == 0 and extent == strides[1]):
            return False
        extent = strides[axis] * shape[axis]
    return True


def _gives_channels_last(operator: Operator, shape: Sizes, strides: Sizes, whole: bool) -> bool:
    if operator.axes == 1:
        # These run as 2-D with a height of 1, but for plain max, which has a kernel of its own.
        if operator.translate is _max and not operator.indices:
            return False
        shape = (*shape[:-1], 1, shape[-1])
        strides = (*strides[:-1], shape[-1] * strides[-1], strides[-1])
    elif operator.axes == 3:
        has_such_kernel = operator.translate is _max or (operator.op == "avg" and whole)
        if not has_such_kernel:
            return False
    return _looks_channels_last(shape, strides)


def _dense_strides(shape: Sizes, order: Sizes) -> Sizes:
    strides, extent = [0] * len(shape), 1
    for axis in reversed(order):
        strides[axis] = extent
        extent *= shape[axis]
    return tuple(strides)


def _check_input(operator: Operator, shape: Sizes, strides: Sizes, dtype: torch.dtype) -> None:
    _require(dtype in _DTYPES, "dtype")
    # In 3-D PyTorch refuses to average 16-bit floats, or sums them in 16 bits.
    _require((operator.op, operator.axes, dtype.itemsize) != ("avg", 3, 2), "dtype")
    _require(len(shape) - operator.axes in (1, 2))
    _require(0 not in shape, "empty")
    if operator.axes == 3 and len(shape) == 4:
        # PyTorch reads either channels-last format into these four axes, each operator its own way.
        interleaved = shape[0] > 1 and strides[0] == 1 and max(shape[1:]) > 1
        _require(not interleaved and not _looks_channels_last(shape, strides), "strides")


def _plan(shape: Sizes, channels_last: bool, keywords: Keywords) -> tuple[object, Sizes]:
    """The plan and the output's spatial sizes, for a shape with a batch."""
    letters = "dhw"[2 - len(shape) :]
    layout = f"n{letters}c" if channels_last else f"nc{letters}"
    stored = (shape[0], *shape[2:], shape[1]) if channels_last else shape
    try:
        output = explain(stored, layout=layout, **keywords).output_shape
        plan = prepare(stored, layout=layout, **keywords)
    except ValueError:
        raise Declined("arguments") from None
    return plan, output[1:-1] if channels_last else output[2:]


@lru_cache(maxsize=1024)
def translate(
    operator: Operator, shape: Sizes, strides: Sizes, dtype: torch.dtype, *arguments: object
) -> Problem:
    """The problem for a tensor of this shape, batched or not, or raises Declined."""
    shape = tuple(shape)
    _check_input(operator, shape, strides, dtype)
    axes, rank, sizes = operator.axes, operator.axes + 2, shape[-operator.axes :]
    keywords = operator.translate(sizes, dtype, *arguments)
    keywords |= {"op": operator.op, "dtype": _DTYPES[dtype], "dialect": "torch"}
    keywords["return_indices"] = operator.indices

    batched, whole = len(shape) == rank, "global_" in keywords
    channels_last = batched and _gives_channels_last(operator, shape, strides, whole)
    if channels_last:
        # PyTorch's kernel counts a plane's pixels in a signed integer as wide as the element.
        _require(dtype in _FLOATS or math.prod(sizes) < 2 ** (8 * dtype.itemsize - 1), "dtype")
    plan, output_sizes = _plan(shape if batched else (1, *shape), channels_last, keywords)
    order = _channels_last_order(rank) if channels_last else tuple(range(len(shape)))
    output_shape, dense = shape[:-axes] + output_sizes, _dense_strides(shape, order)
    inputs, outputs = math.prod(shape), math.prod(output_shape)
    return Problem(
        plan,
        output_shape,
        _dense_strides(output_shape, order),
        (inputs * dtype.itemsize, outputs * dtype.itemsize, outputs * 8 if operator.indices else 0),
        input_strides=dense,
        is_dense=all(n == 1 or a == b for n, a, b in zip(shape, strides, dense, strict=True)),
    )
