"""What to do about each cause that `compare` names, in one line."""

import nnpool
from nnpool.report.problem import Problem

KEEP_IN_FLOAT = "accept this rounding, or leave the layer in float when you quantise"
EXPLICIT_PADS = "pad explicitly in the original, so that the pool needs no pads and no ceil"
REMEDIES = {
    "tie rule": KEEP_IN_FLOAT,
    "zero point": KEEP_IN_FLOAT,
    "double rounding": KEEP_IN_FLOAT,
    "float multiplier": KEEP_IN_FLOAT,
    "float sum": KEEP_IN_FLOAT,
    "requantisation": "give the layer's input and output the same scale and zero point",
    "nan": "keep NaN out of the layer's input, as runtimes treat it differently",
    "summation order": "pool in float32, in which the order of adding matters less",
    "shape": EXPLICIT_PADS,
}
UNKNOWN = "hold the converted operator's window, stride, pads and scales against the original's"


def remedy_for(cause: str) -> str:
    return REMEDIES.get(cause, UNKNOWN)


def remedy_for_geometry(finding: nnpool.Finding, problem: Problem) -> str:
    if finding.skipped:
        return "slice off the last output on each axis that grew"
    if problem.op == "max":
        return "pad with -inf in the original, then pool with no pads and no ceil"
    if problem.op == "avg" and (problem.divisor != "window" and not is_whole_window(problem)):
        return (
            "pad with zeros in the original, pool with no pads and no ceil,"
            " then multiply each output by the window's size over its own divisor"
        )
    return "pad with zeros in the original, then pool with no pads and no ceil"


def is_whole_window(problem: Problem) -> bool:
    """Whether counting the pads always gives the window's size. Ceil can reach beyond them."""
    return problem.divisor == "padded" and not problem.ceil
