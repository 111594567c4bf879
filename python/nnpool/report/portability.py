"""What would change if a layer ran on another runtime, found by pooling it both ways."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnpool._core import DIALECTS_INDEXING_PLANES
from nnpool.report import remedies
from nnpool.report.geometry import (
    output_size,
    pads_of,
    pads_text,
    reads_same_taps,
    share_divided_otherwise,
    sizes_text,
)
from nnpool.report.problem import INTEGERS, STORAGE, Problem, Sizes
from nnpool.report.runtimes import TFLITE, Runtime, UnsupportedError, runtimes_for
from nnpool.report.samples import sample_shape, seeded_sample

DIVISORS: dict[str | int, str] = {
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
    remedy: str | None = None


@dataclass(frozen=True)
class Origin:
    """What matters about a layer beside its problem. Layer describes the last two."""

    format: str
    builtin_dialect: str | None
    is_qdq: bool


def changes(
    problem: Problem, origin: Origin, targets: Collection[str], activations: NDArray[Any] | None
) -> list[Change]:
    found: list[Change] = []
    for runtime in runtimes_for(problem, targets):
        if origin.format != "tflite" or runtime.family != "tflite":
            found += changes_on(runtime, problem, activations)
        elif runtime is TFLITE and origin.builtin_dialect:
            builtin = replace(problem, dialect=origin.builtin_dialect)
            found += rounding_change(runtime, problem, builtin, activations)
        if runtime.name == "onnxruntime" and origin.is_qdq:
            found += unfused_change(runtime.name, problem)
    return found


def avoidable(change: Change, remedy: str) -> Change:
    """A change that a converter can prevent with more operators, as many do."""
    return replace(change, detail=f"{change.detail}, if no operator is added", remedy=remedy)


def changes_on(
    runtime: Runtime, problem: Problem, activations: NDArray[Any] | None
) -> Iterator[Change]:
    name = runtime.name
    try:
        ported = runtime.port(problem)
    except (UnsupportedError, ValueError) as error:
        remedy = error.remedy if isinstance(error, UnsupportedError) else None
        unsupported = Change(name, "unsupported", str(error))
        yield avoidable(unsupported, remedy or remedies.explicit_padding(problem))
        return
    if moved := window_change(name, problem, ported):
        yield avoidable(moved, remedies.explicit_padding(problem))
        return
    has_indices = problem.return_indices or problem.op == "unpool"
    if has_indices and ported.dialect in DIALECTS_INDEXING_PLANES:
        detail = "they count within a plane, not through the whole tensor"
        yield avoidable(Change(name, "indices", detail), remedies.OFFSET_INDICES)
    if ported.op != problem.op:
        yield norm_change(name, ported)
    elif problem.op == "avg":
        yield from divisor_change(name, problem, ported)
    rounds = problem.op == "avg" or ported.output_quant
    if problem.dtype in INTEGERS and rounds and not problem.is_sum:
        yield from rounding_change(runtime, problem, ported, activations)


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"


def unmeasured(runtime: str, what: str) -> Change:
    return Change(runtime, "unknown", f"{what} not compared: the layer is too large")


def window_change(runtime: str, problem: Problem, ported: Problem) -> Change | None:
    if output_size(ported) != output_size(problem):
        detail = f"{sizes_text(output_size(ported))} in place of {sizes_text(output_size(problem))}"
        return Change(runtime, "output_size", detail, tuple(ported.explain().output_shape))
    if not reads_same_taps(problem, ported):
        theirs, ours = pads_text(pads_of(ported)), pads_text(pads_of(problem))
        return Change(runtime, "padding", f"windows move: pads {theirs} in place of {ours}")
    return None


def norm_change(runtime: str, ported: Problem) -> Change:
    does, undo = ("divides", "multiply") if ported.op == "rms" else ("does not divide", "divide")
    detail = f"its L2 pooling {does} by the number of taps"
    remedy = f"{undo} each output by the square root of its number of taps"
    return avoidable(Change(runtime, "divisor", detail, share=1.0), remedy)


def divisor_change(runtime: str, problem: Problem, ported: Problem) -> Iterator[Change]:
    if problem.divisor == ported.divisor == "inside" or problem.global_:
        return
    share = share_divided_otherwise(problem, ported)
    if share is None:
        yield unmeasured(runtime, "divisors")
    elif share:
        detail = f"{percent(share)} of outputs divide by {DIVISORS[ported.divisor]}"
        change = Change(runtime, "divisor", detail, share=share)
        yield avoidable(change, remedies.explicit_padding(problem))


def unfused_change(runtime: str, problem: Problem) -> Iterator[Change]:
    """A QDQ layer stands for ONNX Runtime's fused operator, but may run as its float one."""
    if problem.op == "avg" and problem.divisor == "window" and problem.ceil:
        for change in divisor_change(runtime, problem, replace(problem, divisor="padded")):
            yield replace(change, detail=f"when not fused, {change.detail}")


def rounding_change(
    runtime: Runtime, problem: Problem, ported: Problem, activations: NDArray[Any] | None
) -> Iterator[Change]:
    """Both sides get the runtime's divisor, so that only their arithmetic differs."""
    if problem.op != "avg" and problem.input_quant == problem.output_quant:
        return
    shape = sample_shape(problem) if activations is None else activations.shape
    sample = replace(ported, shape=shape, return_indices=False)
    if activations is None and not sample.is_within():
        yield unmeasured(runtime.name, "rounding")
        return
    x = seeded_sample(replace(problem, shape=shape)) if activations is None else activations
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
