"""The classes of call that nnpool runs sooner than PyTorch. `make bench-torch-calls` checks them.

Channels-first, PyTorch reads one tap at a time, and nnpool nearly always wins. Channels-last, it
reads a vector of channels, and nnpool wins where it reads less or the vectors are mostly empty.
"""

import math
from dataclasses import dataclass

import torch

from nnpool._results import Explanation
from nnpool._torch_call import Call

# Up to this many taps in all, any vector kernel is done before the call could be passed on.
TRIVIAL_TAPS = 2048
# The steps of PyTorch's kernel that pay for: the second trip through its dispatcher, which records
# a node for autograd; making a quantised tensor; and starting a copy of an input that is not dense.
STEPS_FOR_A_GRADIENT = 16384
STEPS_FOR_QUANTISED = 4096
STEPS_FOR_A_COPY = 4096
PYTORCH_LANES = 8
# Channels-last, PyTorch's vectors are at full speed from this many channels.
WIDE_FOR_INDICES = 16
WIDE = 128
# From this many taps for each input element, nnpool gains by sharing work between windows.
OVERLAPPING = 2
# PyTorch's 1-D max has vectors along the row, and keeps up on windows shorter than this.
LONG_1D_WINDOW = 5
# float64 has only nnpool's general kernel, which needs rows of this many outputs.
LONG_ROW = 8
# Channels-first, a window that no row kernel takes has its vectors across this many planes.
ENOUGH_PLANES = 4


@dataclass(frozen=True)
class Work:
    call: Call
    explained: Explanation
    channels_last: bool
    dense: bool
    output_shape: tuple[int, ...]

    @property
    def window_taps(self) -> int:
        return math.prod(self.explained.window)

    @property
    def taps(self) -> int:
        return math.prod(self.output_shape) * self.window_taps

    @property
    def is_one_dimensional(self) -> bool:
        return sum(size > 1 for size in self.explained.window) <= 1

    @property
    def overlaps(self) -> bool:
        """On two axes or more: along one, PyTorch finds the shared taps in its cache."""
        rereads = self.taps >= OVERLAPPING * math.prod(self.call.shape)
        return rereads and not self.is_one_dimensional

    @property
    def is_global(self) -> bool:
        return self.call.operator.adaptive and self.window_taps == math.prod(self.call.sizes)

    @property
    def is_short_1d_max(self) -> bool:
        operator = self.call.operator
        plain = (operator.op, operator.axes, operator.indices) == ("max", 1, False)
        return plain and self.call.dtype.itemsize > 2 and self.window_taps < LONG_1D_WINDOW

    @property
    def pytorch_steps(self) -> int:
        if not self.channels_last:
            return self.taps
        vectors, left_over = divmod(self.call.channels, PYTORCH_LANES)
        return self.taps // self.call.channels * (vectors + left_over)

    def runs_on(self, family: str) -> bool:
        return self.explained.kernel.endswith(family)


def _wins_in_float64(work: Work) -> bool:
    operator = work.call.operator
    if operator.indices or operator.adaptive or (operator.op, operator.axes) == ("max", 1):
        return False
    if work.channels_last and not (operator.op == "max" and work.overlaps):
        return False
    return work.output_shape[-1] >= LONG_ROW and work.taps > TRIVIAL_TAPS


def _wins_channels_last(work: Work) -> bool:
    call, operator = work.call, work.call.operator
    if work.runs_on("portable"):
        return False
    if operator.indices:
        shares_work = work.overlaps and not operator.adaptive and call.dtype == torch.float32
        return (call.channels < WIDE_FOR_INDICES or shares_work) and not work.runs_on("general")
    if call.quantisation:
        return operator.op == "avg" or not work.is_one_dimensional or call.channels < WIDE
    if operator.op == "max" or work.is_global:
        return True
    shares_work = work.overlaps and not operator.adaptive and not call.gradient
    return call.channels < WIDE or shares_work


def _wins_channels_first(work: Work) -> bool:
    call, operator = work.call, work.call.operator
    # PyTorch reads these where they lie, and nnpool would need a copy.
    if not work.dense and (work.is_global or (operator.adaptive and operator.axes == 3)):
        return False
    if work.is_short_1d_max:
        return False
    if work.is_global and operator.op == "avg":
        return True
    if work.runs_on("general") and (operator.indices or call.quantisation):
        return work.overlaps and not operator.adaptive
    if work.runs_on("many_planes"):
        return math.prod(call.shape) // math.prod(call.sizes) >= ENOUGH_PLANES
    return True


def _steps_needed(work: Work) -> int:
    steps = 0 if work.dense else STEPS_FOR_A_COPY
    if work.call.gradient:
        return steps + STEPS_FOR_A_GRADIENT
    return steps + STEPS_FOR_QUANTISED if work.call.quantisation else steps


def wins(work: Work) -> bool:
    if work.pytorch_steps < _steps_needed(work):
        return False
    if work.call.dtype == torch.float64:
        return _wins_in_float64(work)
    if work.taps <= TRIVIAL_TAPS:
        return True
    return _wins_channels_last(work) if work.channels_last else _wins_channels_first(work)
