"""Tells which reductions, such as a mean over some axes, are global pooling."""

from dataclasses import replace

from nnpool.report.layer import NotAnalysedError
from nnpool.report.problem import Problem

MEAN = Problem("avg", global_=True)
SUM = Problem("avg", global_=True, divisor=1)
MAX = Problem("max", global_=True)
MIN = Problem("min", global_=True)
L1_NORM = Problem("lp", global_=True, p=1)
L2_NORM = Problem("lp", global_=True, p=2)


def may_pool(axes: list[int] | None, rank: int, normalises: bool) -> bool:
    """None stands for axes that the file does not hold.

    Of three axes either of the last two may be the spatial one. Layer norms and softmaxes reduce
    such an axis too, so there it must not be one that `normalises`.
    """
    if rank not in (3, 4, 5) or (rank == 3 and normalises):
        return False
    spatial = list(range(2, rank)), list(range(1, rank - 1))
    return axes is None or sorted({axis % rank for axis in axes}) in spatial


def over_axes(reduction: Problem, axes: list[int] | None, rank: int) -> Problem:
    if axes is None:
        raise NotAnalysedError("its axes are not a constant in the file, so it may not be pooling")
    return replace(reduction, channels_first=all(axis % rank != 1 for axis in axes))
