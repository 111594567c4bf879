"""Runs the pooling of an unmodified PyTorch model on nnpool.

with nnpool.torch.accelerate() as calls:
    y = model(x)
"""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Never

import torch

from nnpool._core import run_prepared
from nnpool._torch_block import HOW_TO_USE, Block, Calls
from nnpool._torch_call import OPERATORS, Call, Declined, Operator
from nnpool._torch_dispatch import Dispatcher, Result, Way
from nnpool._torch_problem import Problem, translate

__all__ = ["Calls", "accelerate"]

_CPU = torch.device("cpu")
_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


def accelerate(*mistaken: Never, **mistaken_by_name: Never) -> Block:
    """Within the block, this thread's max, average and adaptive pooling runs on nnpool.

    Use it as `with accelerate() as calls:`, or on a function as `@accelerate()`. Calls that nnpool
    cannot stand in for, or would not speed up, go to PyTorch.
    """
    if mistaken or mistaken_by_name:
        raise TypeError(
            f"accelerate() takes no model, function or other argument: {HOW_TO_USE}, "
            "or decorate a function with `@nnpool.torch.accelerate()`"
        )
    return Block(_switch)


def _pool(x: torch.Tensor, problem: Problem) -> Result:
    empty, dtype = _dispatcher.empty, problem.dtype
    address = x.data_ptr()
    if not problem.is_dense or address % dtype.itemsize:
        x = empty(tuple(x.shape), problem.input_strides, dtype).copy_(x)
        address = x.data_ptr()
    shape, strides = problem.output_shape, problem.output_strides
    y = empty(shape, strides, dtype)
    indices = empty(shape, strides, torch.int64) if problem.indices else None
    addresses = address, y.data_ptr(), 0 if indices is None else indices.data_ptr()
    run_prepared(problem.plan, torch.get_num_threads(), *addresses, *problem.bytes)
    return y if indices is None else (y, indices)


def _pool_quantised(x: torch.Tensor, problem: Problem) -> torch.Tensor:
    assert problem.quantisation is not None
    _, scale, zero_point = problem.quantisation
    memory_format = _CHANNELS_LAST[x.ndim] if problem.channels_last else torch.contiguous_format
    if not problem.is_dense:
        x = x.contiguous(memory_format=memory_format)
    y = _dispatcher.empty_quantised(
        problem.output_shape,
        scale=scale,
        zero_point=zero_point,
        dtype=problem.dtype,
        device=_CPU,
        memory_format=memory_format,
    )
    addresses = x.data_ptr(), y.data_ptr(), 0
    run_prepared(problem.plan, torch.get_num_threads(), *addresses, *problem.bytes)
    return y


def _pool_with_gradient(x: torch.Tensor, problem: Problem, operator: Operator) -> Result:
    result = _dispatcher.record(operator.recorded_as, x, problem.arguments, (_pool, (problem,)))
    return result[0] if problem.indices and not operator.indices else result


def _pool_with_height(x: torch.Tensor, way: Way) -> Result:
    function, arguments = way
    result = function(x.unsqueeze(-2), *arguments)
    if isinstance(result, tuple):
        return result[0].squeeze(-2), result[1].squeeze(-2)
    return result.squeeze(-2)


def _choose(call: Call) -> Way | str:
    try:
        problem = translate(call)
    except Declined as declined:
        return str(declined)
    way: Way
    if call.gradient:
        way = _pool_with_gradient, (problem, call.operator)
    elif call.quantisation:
        way = _pool_quantised, (problem,)
    else:
        way = _pool, (problem,)
    has_gained_an_axis = len(problem.output_shape) > len(call.shape)
    return (_pool_with_height, (way,)) if has_gained_an_axis else way


@cache
def _warn_once(missing: str) -> None:
    warnings.warn(
        f"nnpool cannot intercept pooling in PyTorch {torch.__version__}, so accelerate() leaves "
        f"it all to PyTorch ({missing})",
        RuntimeWarning,
        stacklevel=4,
    )


_switch: Callable[[bool], bool]
try:
    _dispatcher = Dispatcher()
    for _name, _operator in OPERATORS.items():
        _dispatcher.intercept(_name, _operator, _choose)
    for _function in (_pool, _pool_quantised, _pool_with_gradient, _pool_with_height):
        _dispatcher.hide_from_compiler(_function)
    for _name in {_operator.recorded_as for _operator in OPERATORS.values()}:
        _dispatcher.allow_recording(_name)
    _switch = _dispatcher.switch
except (AttributeError, RuntimeError, TypeError) as _error:
    _missing = str(_error).partition("\n")[0]

    def _switch(on: bool) -> bool:
        _warn_once(_missing)
        return True  # There is nothing more to warn of when the block ends.
