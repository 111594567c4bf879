"""PyTorch's pooling operators, and their arguments as nnpool's keywords.

Whatever PyTorch would refuse is declined, so that PyTorch raises its own error.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import torch

Sizes = tuple[int, ...]
Keywords = dict[str, Any]
Quantisation = tuple[str, float, int]  # The engine, the scale and the zero point.

FLOATS = {torch.float32: "f32", torch.float64: "f64", torch.float16: "f16", torch.bfloat16: "bf16"}
QUANTISED = {torch.qint8: "s8", torch.quint8: "u8"}
DTYPES = FLOATS | QUANTISED | {torch.int8: "s8", torch.uint8: "u8", torch.int16: "s16"}


class Declined(Exception):
    """The call is PyTorch's to run. The argument is the reason, as `Calls.reasons` counts it."""


def require(condition: bool, reason: str = "arguments") -> None:
    if not condition:
        raise Declined(reason)


@dataclass(frozen=True, eq=False)
class Operator:
    op: str
    axes: int
    adaptive: bool
    indices: bool
    translate: Callable[..., Keywords]
    recorded_as: str  # The operator that PyTorch rewrites it as, which has a derivative.


def _per_axis(values: Sequence[int], axes: int, least: int) -> Sizes:
    require(len(values) in (1, axes) and min(values) >= least)
    return tuple(values) * (axes // len(values))


def _windows(axes: int, window: Sizes, stride: Sizes, pad: Sizes, ceil: bool) -> Keywords:
    window, pad = _per_axis(window, axes, 1), _per_axis(pad, axes, 0)
    require(all(2 * p <= w for p, w in zip(pad, window, strict=True)))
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
    require(dtype in FLOATS or axes > 1, "dtype")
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
    require(dtype in FLOATS or dtype in QUANTISED, "dtype")
    keywords = _windows(len(sizes), window, stride, pad, ceil)
    if len(sizes) == 3:
        require(all(w <= size for w, size in zip(keywords["window"], sizes, strict=True)))
    require(divisor is None or divisor > 0)
    return keywords | {
        "divisor": divisor or ("padded" if include_pad else "inside"),
        "ordered": dtype == torch.float32,
    }


def _adaptive(sizes: Sizes, dtype: torch.dtype, output_size: Sizes) -> Keywords:
    require(dtype in FLOATS or dtype in QUANTISED, "dtype")
    require(len(output_size) == len(sizes) and min(output_size) >= 1)
    return {"global_": True} if max(output_size) == 1 else {"adaptive": tuple(output_size)}


OPERATORS = {
    name.format(axes): Operator(
        op, axes, translate is _adaptive, indices, translate, recorded_as.format(max(axes, 2))
    )
    for name, op, translate, indices, recorded_as in (
        ("max_pool{}d", "max", _max, False, "max_pool{}d_with_indices"),
        ("max_pool{}d_with_indices", "max", _max, True, "max_pool{}d_with_indices"),
        ("avg_pool{}d", "avg", _average, False, "avg_pool{}d"),
        ("adaptive_max_pool{}d", "max", _adaptive, True, "adaptive_max_pool{}d"),
        ("adaptive_avg_pool{}d", "avg", _adaptive, False, "_adaptive_avg_pool{}d"),
    )
    for axes in (1, 2, 3)
}
_NAMES = {operator: name for name, operator in OPERATORS.items()}
# The window or output size, the stride, the padding and the dilation on an axis of one pixel.
_ON_ONE_PIXEL = (1, 1, 0, 1)


@dataclass(frozen=True)
class Call:
    """All that decides how a call is run."""

    operator: Operator
    shape: Sizes
    strides: Sizes
    dtype: torch.dtype
    arguments: tuple[Any, ...]
    gradient: bool
    autocast: bool
    quantisation: Quantisation | None

    @property
    def sizes(self) -> Sizes:
        return self.shape[-self.operator.axes :]

    @property
    def batched(self) -> bool:
        return len(self.shape) == self.operator.axes + 2

    @property
    def channels(self) -> int:
        return self.shape[-self.operator.axes - 1]

    def with_height(self) -> "Call":
        """A 1-D call as the 2-D one, on x.unsqueeze(-2), that PyTorch makes of it."""
        *outer, width = self.shape
        *outer_strides, step = self.strides
        return replace(
            self,
            operator=OPERATORS[_NAMES[self.operator].replace("1d", "2d")],
            shape=(*outer, 1, width),
            strides=(*outer_strides, width * step, step),
            arguments=tuple(
                [first, *given] if isinstance(given, list) and given else given
                for given, first in zip_longest(
                    self.arguments, _ON_ONE_PIXEL[: len(self.arguments)]
                )
            ),
        )
