"""A pooling problem, and the calls that put it to the library."""

from dataclasses import dataclass, fields, replace
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

import nnpool

Sizes = tuple[int, ...]
Quant = tuple[float, int]

# A model may declare any shape, so only problems within these are given data.
MAX_ELEMENTS = 2**24
MAX_TAPS = 2**30
LIMITS = "2^24 elements or 2^30 taps"
MAX_PLANE_ELEMENTS = 2**26  # For comparing divisors, which pools only a plane's borders.

STORAGE = {
    "f16": "float16",
    "bf16": "uint16",
    "f32": "float32",
    "f64": "float64",
    "s8": "int8",
    "u8": "uint8",
    "s16": "int16",
    "u16": "uint16",
}
INTEGERS = ("s8", "u8", "s16", "u16")


@dataclass(frozen=True)
class Problem:
    """The fields after `channels_first` are the package's keywords."""

    op: str
    shape: Sizes = ()
    dtype: str = "f32"
    channels_first: bool = False
    window: Sizes | None = None
    stride: Sizes | None = None
    dilation: Sizes | None = None
    pad: str | tuple[tuple[int, int], ...] | None = None
    ceil: bool = False
    global_: bool = False
    output_size: Sizes | None = None
    divisor: str | int = "inside"
    p: float | None = None
    input_quant: Quant | None = None
    output_quant: Quant | None = None
    activation: str = "none"
    dialect: str = "default"
    return_indices: bool = False

    @property
    def axes(self) -> int:
        return len(self.shape) - 2

    @property
    def layout(self) -> str:
        letters = "dhw"[-self.axes :]
        return f"nc{letters}" if self.channels_first else f"n{letters}c"

    @property
    def channels(self) -> int:
        return self.shape[1 if self.channels_first else -1]

    @property
    def is_sum(self) -> bool:
        return self.divisor == 1

    def with_sizes(self, batch: int, channels: int, spatial: Sizes) -> "Problem":
        return replace(self, shape=arrange(batch, channels, spatial, self.channels_first))

    def spatial(self, shape: Sizes) -> Sizes:
        """The pooled axes of this problem's input or output shape."""
        return tuple(shape[2:] if self.channels_first else shape[1:-1])

    def keywords(self) -> dict[str, Any]:
        options = fields(self)[4:]
        given = {f.name: v for f in options if (v := getattr(self, f.name)) != f.default}
        return {"layout": self.layout, "dtype": self.dtype, **given}

    def explain(self) -> nnpool.Explanation:
        return nnpool.explain(self.shape, op=self.op, **self.keywords())

    def is_within(self, elements: int = MAX_ELEMENTS) -> bool:
        resolved = self.explain()
        outputs = prod(resolved.output_shape)
        taps_inside = prod(map(min, resolved.window, self.spatial(self.shape)))
        taps = 0 if self.op == "unpool" else outputs * taps_inside
        return max(prod(self.shape), outputs) <= elements and taps <= MAX_TAPS

    def pool(self, x: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(nnpool.pool(x, op=self.op, threads=1, **self.keywords()))


def arrange(batch: int, channels: int, spatial: Sizes, channels_first: bool) -> Sizes:
    return (batch, channels, *spatial) if channels_first else (batch, *spatial, channels)


@lru_cache(maxsize=1)
def random_input(shape: Sizes, dtype: str) -> NDArray[Any]:
    """Seeded and uniform: over the whole range of an integer type, or from 0 to 1."""
    generator = np.random.default_rng(0)
    if dtype in INTEGERS:
        storage: np.dtype[Any] = np.dtype(STORAGE[dtype])
        bounds = np.iinfo(storage)
        return generator.integers(bounds.min, bounds.max, shape, storage, endpoint=True)
    values = generator.random(shape, np.float32)
    if dtype == "bf16":
        return (values.view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(STORAGE[dtype], copy=False)
