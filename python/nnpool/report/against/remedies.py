"""What to do about each cause that `compare` names, in one line."""

import nnpool
from nnpool.report.problem import Problem

KEEP_IN_FLOAT = "accept this rounding, or leave the layer in float when you quantise"
ROUND = "round to the nearest value, by adding half the divisor to the sum's magnitude"
REMEDIES = {
    "tie rule": KEEP_IN_FLOAT,
    "zero point": KEEP_IN_FLOAT,
    "double rounding": KEEP_IN_FLOAT,
    "float multiplier": KEEP_IN_FLOAT,
    "float sum": KEEP_IN_FLOAT,
    "requantisation": "give the layer's input and output the same scale and zero point",
    "nan": "keep NaN out of the layer's input, as runtimes treat it differently",
    "summation order": "pool in float32, in which the order of adding matters less",
    "layout": "tell the converter which axis of the input holds the channels",
    "shape": "give the converted operator the original's window, stride and pads",
    "zero padding": "pad with -inf, or with the type's lowest value, in place of zeros",
    "overflow": "sum in a wider type, or pool in two steps with smaller windows",
    "truncating": ROUND,
    "flooring": ROUND,
    "fixed window": "give the input a size that is a multiple of the output's",
    "no magnitudes": "take the absolute value of the input before the pool",
}
UNKNOWN = "hold the converted operator's window, stride, pads and scales against the original's"


def remedy_for(cause: str, problem: Problem) -> str:
    if cause == "zero padding" and problem.op != "max":
        return "pad with the zero point in place of a stored 0"
    return REMEDIES.get(cause, UNKNOWN)


def remedy_for_geometry(finding: nnpool.Finding, problem: Problem) -> str:
    if finding.skipped:
        return "slice off the last output on each axis that grew"
    if problem.op == "max":
        return "pad with -inf in the original, then pool with no pads and no ceil"
    if problem.op == "avg" and not divides_alike(problem):
        return (
            "pad with zeros in the original, pool with no pads and no ceil,"
            " then multiply each output by the window's size over its own divisor"
        )
    return "pad with zeros in the original, then pool with no pads and no ceil"


def divides_alike(problem: Problem) -> bool:
    """Whether every window has one divisor. Ceil can reach beyond the pads that are counted."""
    return problem.divisor != "inside" and not (problem.divisor == "padded" and problem.ceil)
