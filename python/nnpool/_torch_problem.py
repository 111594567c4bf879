"""Turns a call of a PyTorch pooling operator into a plan, or declines it."""

import math
from dataclasses import dataclass, replace
from typing import Any

import torch

from nnpool import _torch_quantised as quantised
from nnpool._core import explain, prepare
from nnpool._torch_call import (
    DTYPES,
    FLOATS,
    OPERATORS,
    QUANTISED,
    Call,
    Declined,
    Keywords,
    Quantisation,
    Sizes,
    require,
)
from nnpool._torch_formats import dense_strides, gives_channels_last, is_dense, looks_channels_last
from nnpool._torch_gain import Work, wins


@dataclass(frozen=True, slots=True)
class Problem:
    plan: object
    channels_last: bool
    input_strides: Sizes  # Those that the plan reads.
    is_dense: bool  # Whether the input has them.
    output_shape: Sizes
    output_strides: Sizes
    indices: bool
    dtype: torch.dtype
    bytes: tuple[int, int, int]  # Of the input, the output and the indices.
    arguments: tuple[Any, ...]  # For the operator that autograd records.
    quantisation: Quantisation | None


def _check_input(call: Call) -> None:
    operator, shape, strides = call.operator, call.shape, call.strides
    require(call.dtype in DTYPES, "dtype")
    # In 3-D PyTorch refuses to average 16-bit floats, or sums them in 16 bits.
    require((operator.op, operator.axes, call.dtype.itemsize) != ("avg", 3, 2), "dtype")
    # Autocast widens 3-D pooling to float32, and leaves the rest alone.
    require(not call.autocast or (operator.axes, call.dtype.itemsize) != (3, 2), "dtype")
    require(call.dtype not in QUANTISED or call.quantisation is not None, "tensor")
    require(len(shape) - operator.axes in (1, 2))
    require(0 not in shape, "empty")
    if operator.axes == 3 and len(shape) == 4:
        # PyTorch reads either channels-last format into these four axes, each operator its own way.
        interleaved = shape[0] > 1 and strides[0] == 1 and max(shape[1:]) > 1
        require(not interleaved and not looks_channels_last(shape, strides), "strides")


def _as_pytorch_rewrites(call: Call) -> Call:
    """Autograd and the quantised kernels know no 1-D pooling, and autograd needs the indices."""
    if call.operator.axes == 1 and (call.gradient or call.quantisation):
        call = call.with_height()
    if call.gradient and call.operator.op == "max":
        call = replace(call, operator=OPERATORS[call.operator.recorded_as])
    return call


def _keywords(call: Call) -> tuple[Keywords, bool]:
    """All keywords but the layout, and whether that is channels-last."""
    operator = call.operator
    keywords = operator.translate(call.sizes, call.dtype, *call.arguments)
    keywords |= {"op": operator.op, "dtype": DTYPES[call.dtype], "return_indices": operator.indices}
    if call.quantisation:
        keywords |= quantised.keywords_for(call, keywords)
        return keywords, quantised.gives_channels_last(call, keywords)
    whole = "global_" in keywords
    # PyTorch rewrites this as mean(), whose node only mean() itself can record.
    require(not (call.gradient and whole and operator.op == "avg"), "gradients")
    channels_last = gives_channels_last(call, whole)
    if channels_last and call.dtype not in FLOATS:
        # PyTorch's kernel counts a plane's pixels in a signed integer as wide as the element.
        require(math.prod(call.sizes) < 2 ** (8 * call.dtype.itemsize - 1), "dtype")
    return keywords | {"dialect": "torch"}, channels_last


def translate(call: Call) -> Problem:
    """Raises Declined for a call that is PyTorch's to run."""
    _check_input(call)
    call = _as_pytorch_rewrites(call)
    keywords, channels_last = _keywords(call)

    shape, axes = call.shape, call.operator.axes
    batch, letters = shape[0] if call.batched else 1, "dhw"[-axes:]
    if channels_last:
        layout, stored = f"n{letters}c", (batch, *call.sizes, call.channels)
    else:
        layout, stored = f"nc{letters}", (batch, call.channels, *call.sizes)
    try:
        explained = explain(stored, layout=layout, **keywords)
    except ValueError:
        raise Declined("arguments") from None
    output = explained.output_shape
    output_shape = shape[:-axes] + (output[1:-1] if channels_last else output[2:])

    dense = is_dense(shape, call.strides, channels_last)
    inputs, outputs, size = math.prod(shape), math.prod(output_shape), call.dtype.itemsize
    require(wins(Work(call, explained, channels_last, dense, output_shape)), "speed")
    return Problem(
        prepare(stored, layout=layout, **keywords),
        channels_last,
        dense_strides(shape, channels_last),
        dense,
        output_shape,
        dense_strides(output_shape, channels_last),
        call.operator.indices,
        call.dtype,
        (inputs * size, outputs * size, outputs * 8 if call.operator.indices else 0),
        call.arguments,
        call.quantisation,
    )
