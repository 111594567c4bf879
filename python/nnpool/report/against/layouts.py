"""The ways to see one tensor in another's layout, and how alike the two then are."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations

import numpy as np

from nnpool.report.against.trace import Array
from nnpool.report.problem import Sizes

SAMPLE = 4096
LARGEST_RANK = 5
CLEAR_EVIDENCE = 0.9


@dataclass(frozen=True)
class Layout:
    """A reshape that only adds or drops axes of size 1, and then a transpose."""

    reshaped: Sizes
    order: Sizes

    @property
    def shape(self) -> Sizes:
        return tuple(self.reshaped[axis] for axis in self.order)

    def keeps_order_of(self, axes: Sizes) -> bool:
        sources = [self.order[axis] for axis in axes if self.shape[axis] != 1]
        return sources == sorted(sources)

    def view(self, array: Array) -> Array:
        return array.reshape(self.reshaped).transpose(self.order)


@lru_cache(maxsize=4096)
def layouts(shape: Sizes, wanted: Sizes, free: Sizes = ()) -> list[Layout]:
    """Those that give `wanted`. On the axes in `free` they only come as near as they can."""
    sizes = tuple(size for size in shape if size != 1)
    if len(sizes) > len(wanted) or len(wanted) > LARGEST_RANK or 0 in sizes:
        return []
    reshaped = sizes + (1,) * (len(wanted) - len(sizes))
    by_gap: dict[int, list[Layout]] = {}
    for order in permutations(range(len(wanted))):
        gaps = [abs(reshaped[axis] - size) for axis, size in zip(order, wanted, strict=True)]
        ones = [axis for axis in order if axis >= len(sizes)]
        if ones == sorted(ones) and all(axis in free for axis, gap in enumerate(gaps) if gap):
            by_gap.setdefault(sum(gaps), []).append(Layout(reshaped, order))
    return by_gap[min(by_gap)] if by_gap else []


@lru_cache(maxsize=256)
def sample_places(size: int) -> Array:
    return np.arange(size) if size <= SAMPLE else np.random.default_rng(0).integers(0, size, SAMPLE)


def similarity(first: Array, second: Array) -> float:
    """The correlation where they overlap, which a change of scale or zero point leaves alone."""
    overlap = tuple(slice(min(sizes)) for sizes in zip(first.shape, second.shape, strict=True))
    places = sample_places(first[overlap].size)
    a, b = (array[overlap].flat[places].astype(np.float64) for array in (first, second))
    finite = np.isfinite(a) & np.isfinite(b)
    a, b = a[finite], b[finite]
    if not a.size or not np.ptp(a) or not np.ptp(b):
        return float(np.allclose(a, b, rtol=1e-4, atol=0))
    a, b = a - a.mean(), b - b.mean()
    return float((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum()))


def most_alike(array: Array, model: Array, spatial: Sizes = ()) -> Layout | None:
    """The axes in `spatial` may have other sizes, but change their order only on clear evidence."""
    options = layouts(array.shape, model.shape, spatial)
    if len(options) < 2:
        return next(iter(options), None)
    likeness = {layout: similarity(layout.view(array), model) for layout in options}
    credible = [x for x in options if x.keeps_order_of(spatial) or likeness[x] >= CLEAR_EVIDENCE]
    return max(credible or options, key=likeness.__getitem__)
