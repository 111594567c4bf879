"""LiteRT's optimised kernels, and its XNNPACK delegate."""

from functools import partial

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from peers import litert

from runtimes.call import Call, Problem, quantised, requantises, spatial

RUNTIME = litert.RUNTIME
# What a height of 1 adds to a 1-D problem.
FLAT_HEIGHT = {"window": 1, "stride": 1, "pad_before": 0, "pad_after": 0}


def as_2d(problem: Problem) -> Problem:
    if len(problem["window"]) == 2:
        return problem
    lists = {key: [first, *problem[key]] for key, first in FLAT_HEIGHT.items()}
    at = 1 if problem["channels_last"] else 2
    shapes = {k: [*problem[k][:at], 1, *problem[k][at:]] for k in ("shape", "output_shape")}
    return problem | lists | shapes


def padding_of(problem: Problem) -> str | None:
    """The name that gives the problem's pads, if need be on a mirrored input."""
    before, after = np.array(problem["pad_before"]), np.array(problem["pad_after"])
    if not (before + after).any():
        return "valid"
    if problem["op"] == "avg" and problem["divisor_rule"] != "inside":
        return None
    same = -(-np.array(spatial(problem, "shape")) // problem["stride"])
    fits = all(same == spatial(problem, "output_shape")) and all(abs(before - after) <= 1)
    return "same" if fits else None


def mirrored_axes(problem: Problem) -> list[int]:
    """SAME puts an odd pad after the input. One before it is the same work, seen in a mirror."""
    return [1 + i for i in range(2) if problem["pad_before"][i] > problem["pad_after"][i]]


def has_kernel(mean: bool, problem: Problem) -> bool:
    return (
        (mean or problem["channels_last"])
        and problem["dtype"] in ("f32", "s8", "u8", "s16")
        and len(problem["window"]) <= 2
        and max(problem["dilation"]) == 1
        and not problem["indices"]
        and (problem["whole"] and problem["op"] == "avg" if mean else not requantises(problem))
    )


def prepare(mean: bool, kernels: OpResolverType, problem: Problem, x: np.ndarray) -> Call | None:
    if not has_kernel(mean, problem):
        return None
    problem = as_2d(quantised(problem) if x.dtype.kind in "iu" else problem)
    if not (padding := padding_of(problem)):
        return None
    problem = problem | {"global": mean, "padding": padding, "activation": "none"}
    mirror = partial(np.flip, axis=mirrored_axes(problem))
    x = x.reshape(problem["shape"])
    interpreter = Interpreter(
        model_content=litert.build_model(problem, x, keep_dims=True),
        experimental_op_resolver_type=kernels,
        num_threads=1,
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, mirror(x))
    return Call(interpreter._interpreter.Invoke, lambda _: mirror(interpreter.get_tensor(1)))


WAYS = {
    "pooling": partial(prepare, False, litert.OPTIMISED),
    "mean": partial(prepare, True, litert.OPTIMISED),
    "xnnpack pooling": partial(prepare, False, OpResolverType.AUTO),
    "xnnpack mean": partial(prepare, True, OpResolverType.AUTO),
}
