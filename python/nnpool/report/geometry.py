"""Where a problem's windows lie, one axis at a time. No cost here grows with an axis's length."""

from dataclasses import dataclass

import numpy as np

from nnpool.report.problem import MAX_PLANE_ELEMENTS, Problem, Sizes

SAME = ("same", "same-lower")


@dataclass(frozen=True)
class Axis:
    size: int
    outputs: int
    window: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def extent(self) -> int:
        return (self.window - 1) * self.dilation + 1

    @property
    def reach_after(self) -> int:
        """How far the last window lies beyond the input. With ceil that may exceed the pad."""
        return max((self.outputs - 1) * self.stride + self.extent - self.before - self.size, 0)

    def taps_read(self, output: int) -> range:
        start = output * self.stride - self.before
        first_inside = max(start, start % self.dilation)
        return range(first_inside, min(start + self.extent, self.size), self.dilation)

    def shortened(self, inner_windows: int = 1) -> int:
        """A size with the same borders, and about this many windows between them at most."""
        spare_windows = (self.size - 2 * self.extent) // self.stride - inner_windows
        return self.size - max(spare_windows, 0) * self.stride


def axes_of(problem: Problem) -> list[Axis]:
    found = problem.explain()
    sizes = problem.spatial(problem.shape), problem.spatial(found.output_shape)
    windows = found.window, found.stride, found.dilation, found.pad_before, found.pad_after
    return [Axis(*values) for values in zip(*sizes, *windows, strict=True)]


def pads_of(problem: Problem) -> tuple[tuple[int, int], ...]:
    return tuple((axis.before, axis.after) for axis in axes_of(problem))


def output_size(problem: Problem) -> Sizes:
    return problem.spatial(problem.explain().output_shape)


def reads_same_taps(ours: Problem, theirs: Problem) -> bool:
    """Windows step evenly, so if the first and the last of an axis agree, all do."""
    return all(
        a.taps_read(output) == b.taps_read(output)
        for a, b in zip(axes_of(ours), axes_of(theirs), strict=True)
        for output in (0, a.outputs - 1)
    )


def borders_of(problem: Problem, axis: Axis) -> Problem:
    """The average along one axis, without most of the windows that lie wholly inside it."""
    return Problem(
        "avg",
        (1, axis.shortened(), 1),
        window=(axis.window,),
        stride=(axis.stride,),
        dilation=(axis.dilation,),
        pad=((axis.before, axis.after),),
        ceil=problem.ceil and problem.pad not in SAME,
        divisor=problem.divisor,
    )


def share_divided_otherwise(ours: Problem, theirs: Problem) -> float | None:
    """Of two averages that read the same taps. None if they are too large to compare."""
    if not ours.with_sizes(1, 1, ours.spatial(ours.shape)).is_within(MAX_PLANE_ELEMENTS):
        return None
    outputs = alike = 1
    for our_axis, their_axis in zip(axes_of(ours), axes_of(theirs), strict=True):
        a, b = borders_of(ours, our_axis), borders_of(theirs, their_axis)
        if not a.is_within():
            return None
        ones = np.ones(a.shape, np.float32)  # Their average shows each window's divisor.
        differing = np.count_nonzero(~np.isclose(a.pool(ones), b.pool(ones), 1e-6, 0))
        outputs *= our_axis.outputs
        alike *= our_axis.outputs - int(differing)
    return (outputs - alike) / outputs


def sizes_text(sizes: Sizes) -> str:
    return "x".join(map(str, sizes))


def pads_text(pads: tuple[tuple[int, int], ...]) -> str:
    return "x".join(f"{before}:{after}" for before, after in pads)
