"""The operators to add so that a runtime gives a layer's result."""

from nnpool.report.geometry import axes_of, pads_text
from nnpool.report.problem import INTEGERS, Problem

BY_POWERS = "average the magnitudes to the power p, multiply by the taps, then take the root"
BY_SLICES = "pool each slice of the input that the dilation picks, then interleave the results"
IN_TWO_STEPS = "pool height and width, then reshape and pool depth"
IN_FLOAT = "dequantise, then pool in float"
REQUANTISE_AFTER = "pool with the input's scale and zero point, then requantise"
SCALE_THE_MEAN = "average, then multiply by the number of taps"
NEGATE_THE_MAX = "negate, take the maximum, then negate again"
BY_SCATTER = "scatter the values into zeros"
FIND_INDICES = "gather each window's taps, then take their argmax"
OFFSET_INDICES = "convert the indices by each plane's offset in the tensor"


def explicit_padding(problem: Problem) -> str:
    """Windows that lie wholly inside a padded input mean the same on every runtime."""
    axes = axes_of(problem)
    pads = tuple((axis.before, axis.reach_after) for axis in axes)
    if not any(map(any, pads)):
        return "pool VALID"
    filler = "zeros"
    if problem.op == "max":
        filler = "the lowest value" if problem.dtype in INTEGERS else "-inf"
    steps = f"pad with {filler}, then pool VALID (pads {pads_text(pads)})"
    overhangs = any(axis.reach_after > axis.after for axis in axes)
    counts_all = problem.divisor == "window" or (problem.divisor == "padded" and not overhangs)
    if problem.op in ("avg", "rms") and not counts_all:
        return f"{steps}, then multiply the border to correct its divisors"
    return f"{steps}, then take the pads off the indices" if problem.return_indices else steps
