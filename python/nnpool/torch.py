"""Runs the pooling of an unmodified PyTorch model on nnpool.

with torch.no_grad(), nnpool.torch.accelerate() as calls:
    y = model(x)
"""

import threading
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import torch

from nnpool._core import run_prepared
from nnpool._torch_dispatch import intercept, intercepting
from nnpool._torch_problem import OPERATORS, Declined, Operator, Problem, translate

__all__ = ["Calls", "accelerate"]

_Result: TypeAlias = torch.Tensor | tuple[torch.Tensor, torch.Tensor]
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


@dataclass
class Calls:
    """The pooling calls made so far in an accelerate() block, inner blocks included."""

    taken: int = 0
    """How many ran on nnpool."""
    reasons: Counter[str] = field(default_factory=Counter)
    """Those that ran on PyTorch, counted by reason."""

    @property
    def passed(self) -> int:
        """How many ran on PyTorch."""
        return self.reasons.total()


class _Thread(threading.local):
    blocks: tuple[Calls, ...] = ()


_thread = _Thread()


@contextmanager
def accelerate() -> Iterator[Calls]:
    """Within the block, this thread's max, average and adaptive pooling runs on nnpool.

    Calls that nnpool cannot stand in for, such as those that need gradients, go to PyTorch.
    """
    calls, outer = Calls(), _thread.blocks
    _thread.blocks = (*outer, calls)
    try:
        with intercepting():
            yield calls
    finally:
        _thread.blocks = outer


def _check_tensor(operator: Operator, ordinary: bool, x: torch.Tensor) -> None:
    if not ordinary or type(x) not in _PLAIN_TYPES:
        jit: Any = torch.jit
        if jit.is_tracing() or torch.compiler.is_compiling():
            raise Declined("tracing")
        raise Declined("tensor" if x.is_cpu else "device")
    if x.requires_grad and torch.is_grad_enabled():
        raise Declined("gradients")
    # Autocast widens 3-D pooling to float32, and leaves the rest alone.
    if operator.axes == 3 and x.itemsize == 2 and torch.is_autocast_enabled("cpu"):
        raise Declined("dtype")


def _pool(problem: Problem, x: torch.Tensor, with_indices: bool) -> _Result:
    if not problem.is_dense or x.data_ptr() % x.itemsize:
        x = x.new_empty_strided(x.shape, problem.input_strides).copy_(x)
    shape, strides = problem.output_shape, problem.output_strides
    y = x.new_empty_strided(shape, strides)
    indices = x.new_empty_strided(shape, strides, dtype=torch.int64) if with_indices else None
    addresses = x.data_ptr(), y.data_ptr(), 0 if indices is None else indices.data_ptr()
    run_prepared(problem.plan, torch.get_num_threads(), *addresses, *problem.bytes)
    return y if indices is None else (y, indices)


def _count_passed(reason: str) -> None:
    for calls in _thread.blocks:
        calls.reasons[reason] += 1
    if reason == "gradients" and _thread.blocks[0].reasons[reason] == 1:
        warnings.warn(
            "nnpool leaves pooling that needs gradients to PyTorch. For inference, run the model "
            "under torch.no_grad() or torch.inference_mode(); eval() is not enough.",
            stacklevel=1,
        )


def _offer(
    operator: Operator, ordinary: bool, x: torch.Tensor, *arguments: object
) -> _Result | None:
    if not _thread.blocks:  # PyTorch's own workers inherit the interception, but not the block.
        return None
    try:
        _check_tensor(operator, ordinary, x)
        hashable = [tuple(a) if isinstance(a, list) else a for a in arguments]
        problem = translate(operator, x.shape, x.stride(), x.dtype, *hashable)
    except Declined as declined:
        _count_passed(str(declined))
        return None
    result = _pool(problem, x, operator.indices)
    for calls in _thread.blocks:
        calls.taken += 1
    return result


for _name, _operator in OPERATORS.items():
    intercept(_name, partial(_offer, _operator))
