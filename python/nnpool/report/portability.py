"""What would change if a layer ran on another runtime, found by pooling it both ways."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnpool._core import DIALECTS_INDEXING_PLANES
from nnpool.report.problem import INTEGERS, LIMITS, STORAGE, Problem, Sizes, arrange, random_input
from nnpool.report.runtimes import (
    Runtime,
    UnsupportedError,
    output_size,
    pads_of,
    runtimes_for,
)

SAMPLE_OUTPUTS = 2**15
SAMPLE_INPUTS = 2**21
DIVISORS = {
    "inside": "the taps inside the input",
    "padded": "the taps on input and pads",
    "window": "the whole window",
}


@dataclass(frozen=True)
class Change:
    runtime: str
    kind: str
    detail: str
    output_shape: Sizes | None = None
    share: float | None = None
    largest_difference: int | None = None


def changes(
    problem: Problem, home: str, targets: Collection[str], activations: NDArray[Any] | None
) -> list[Change]:
    """`home` is the model's format. TFLite's is also the runtime that defines its layers."""
    others = (runtime for runtime in runtimes_for(problem, targets) if runtime.name != home)
    return [change for runtime in others for change in changes_on(runtime, problem, activations)]


def changes_on(
    runtime: Runtime, problem: Problem, activations: NDArray[Any] | None
) -> Iterator[Change]:
    name = runtime.name
    try:
        ported = runtime.port(problem)
    except (UnsupportedError, ValueError) as error:
        yield Change(name, "unsupported", str(error))
        return
    if output_size(ported) != output_size(problem):
        detail = f"{sizes_text(output_size(ported))} in place of {sizes_text(output_size(problem))}"
        yield Change(name, "output_size", detail, tuple(ported.explain().output_shape))
        return
    if ported.explain().pad_before != problem.explain().pad_before:
        detail = f"windows move: pads {pads_text(ported)} in place of {pads_text(problem)}"
        yield Change(name, "padding", detail)
        return
    has_indices = problem.return_indices or problem.op == "unpool"
    if has_indices and ported.dialect in DIALECTS_INDEXING_PLANES:
        yield Change(name, "indices", "they count within a plane, not through the whole tensor")
    if ported.op != problem.op:
        verb = "divides" if ported.op == "rms" else "does not divide"
        yield Change(name, "divisor", f"its L2 pooling {verb} by the number of taps", share=1.0)
    elif problem.op == "avg":
        yield from divisor_change(name, problem, ported)
    if problem.dtype in INTEGERS and (problem.op == "avg" or ported.output_quant):
        yield from rounding_change(runtime, problem, ported, activations)


def sizes_text(sizes: Sizes) -> str:
    return "x".join(map(str, sizes))


def pads_text(problem: Problem) -> str:
    return "x".join(f"{before}:{after}" for before, after in pads_of(problem))


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"


def unmeasured(runtime: str, what: str) -> Change:
    return Change(runtime, "unknown", f"{what} not compared: over {LIMITS}")


def divisor_change(runtime: str, problem: Problem, ported: Problem) -> Iterator[Change]:
    """The average of ones shows each window's divisor."""
    if problem.divisor == ported.divisor == "inside" or problem.global_:
        return
    shape = arrange(1, 1, problem.spatial(problem.shape), problem.channels_first)
    ours, theirs = (
        replace(p, shape=shape, dtype="f32", input_quant=None, output_quant=None)
        for p in (problem, ported)
    )
    if not ours.is_within_limits():
        yield unmeasured(runtime, "divisors")
        return
    ones = np.ones(shape, np.float32)
    if share := float(np.mean(~np.isclose(ours.pool(ones), theirs.pool(ones), 1e-6, 0))):
        detail = f"{percent(share)} of outputs divide by {DIVISORS[ported.divisor]}"
        yield Change(runtime, "divisor", detail, share=share)


def rounding_change(
    runtime: Runtime, problem: Problem, ported: Problem, activations: NDArray[Any] | None
) -> Iterator[Change]:
    """Both sides get the runtime's divisor, so that only their arithmetic differs."""
    if problem.op == "max" and problem.input_quant == problem.output_quant:
        return
    outputs = problem.channels * prod(output_size(problem))
    batch = max(1, min(SAMPLE_OUTPUTS // outputs, SAMPLE_INPUTS // prod(problem.shape[1:])))
    shape = (batch, *problem.shape[1:]) if activations is None else activations.shape
    sample = replace(ported, shape=shape, return_indices=False)
    if not sample.is_within_limits():
        yield unmeasured(runtime.name, "rounding")
        return
    x = random_input(shape, problem.dtype) if activations is None else activations
    x = np.moveaxis(x, 1, -1) if problem.channels_first else x
    ours = levels(replace(sample, dialect=problem.dialect), x)
    difference = np.abs(levels(runtime.stored(sample), x) - ours)
    if share := float(np.mean(difference != 0)):
        largest = int(difference.max())
        detail = f"{percent(share)} of outputs differ, by at most {largest}"
        yield Change(runtime.name, "rounding", detail, share=share, largest_difference=largest)


def levels(problem: Problem, x: NDArray[Any]) -> NDArray[np.int32]:
    """The output for a channels-last input, channels last and counted from the type's lowest value.

    That makes it comparable across layouts, and between s8 and u8.
    """
    storage: np.dtype[Any] = np.dtype(STORAGE[problem.dtype])
    lowest = np.iinfo(storage).min
    if x.dtype != storage:
        x = (x.view(np.uint8) ^ 128).view(storage)
    if problem.channels_first:
        y = np.moveaxis(problem.pool(np.ascontiguousarray(np.moveaxis(x, -1, 1))), 1, -1)
    else:
        y = problem.pool(x)
    return y.astype(np.int32) - lowest
