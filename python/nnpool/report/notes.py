"""Remarks on a layer that hold whatever the target, and need its sizes."""

from collections.abc import Iterator
from dataclasses import replace

from nnpool.report.geometry import output_size, share_divided_otherwise, sizes_text
from nnpool.report.layer import Layer, Shape, shape_text
from nnpool.report.portability import percent
from nnpool.report.problem import INTEGERS, Problem


def notes_on(layer: Layer, problem: Problem, output_shape: Shape) -> Iterator[str]:
    if layer.stored_output and disagree(layer.stored_output, output_shape):
        yield (
            f"the file disagrees: it declares an output of {shape_text(layer.stored_output)},"
            f" and the attributes give {shape_text(output_shape)}"
        )
    if problem.pad == "valid" and problem.ceil:
        yield from valid_with_ceil(problem)
    if problem.op == "avg" and problem.ceil and (problem.divisor == "padded" or layer.is_qdq):
        yield from fused_divisor(problem)
    if problem.is_sum and problem.dtype in INTEGERS:
        yield "no dialect covers an integer sum, so its rounding is not compared"


def disagree(declared: Shape, found: Shape) -> bool:
    if len(declared) != len(found):
        return True
    return any(isinstance(a, int) and a != b for a, b in zip(declared, found, strict=True))


def valid_with_ceil(problem: Problem) -> Iterator[str]:
    try:
        floored = sizes_text(output_size(replace(problem, ceil=False)))
    except ValueError:  # The window is larger than the input.
        floored = "no output"
    if floored != (ceiled := sizes_text(output_size(problem))):
        yield (
            f"runtimes disagree on VALID with ceil_mode: ONNX's reference gives {floored},"
            f" and ONNX Runtime {ceiled}"
        )


def fused_divisor(problem: Problem) -> Iterator[str]:
    if problem.divisor == "inside":
        return
    unfused, fused = replace(problem, divisor="padded"), replace(problem, divisor="window")
    if share := share_divided_otherwise(unfused, fused):
        yield (
            f"quantised, {percent(share)} of outputs depend on fusion: PyTorch and unfused ONNX"
            " Runtime divide by the taps on input and pads, and ONNX Runtime's fused"
            " QLinearAveragePool by the whole window"
        )
