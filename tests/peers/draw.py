"""Seeded parts of problems. Each peer puts together those that its runtime can express."""

import math
import random

import numpy as np

# Only an even divisor has ties, and only one that is no power of two has an inexact reciprocal.
WINDOWS = {
    1: (1, 2, 2, 3, 4, 6, 10, 14, 22, 82, 94),
    2: (1, 2, 2, 2, 3, 3, 4, 5, 6, 7, 10, 11, 14),
    3: (1, 2, 2, 2, 3, 3, 4, 7),
}
# On both sides of the runtimes' and our own vector widths.
CHANNELS = (1, 1, 2, 3, 3, 4, 7, 8, 9, 15, 16, 17, 24, 31, 32, 35, 48, 67, 130)
MOST_ELEMENTS = 60_000


def channels_first(problem, x):
    return np.moveaxis(x, -1, 1) if problem["channels_last"] else x


def in_layout(problem, x):
    """The reverse of channels_first(), and dense."""
    return np.ascontiguousarray(np.moveaxis(x, 1, -1) if problem["channels_last"] else x)


def extents(problem):
    return [d * (k - 1) + 1 for k, d in zip(problem["window"], problem["dilation"], strict=True)]


class Draw(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def axes(self):
        return self.choice((1, 2, 2, 2, 3))

    def windows(self, axes, pads, dilated=False):
        """Geometry and input sizes with no empty window. `pads` is none, even or any."""
        window = [self.choice(WINDOWS[axes]) for _ in range(axes)]
        most = [{"none": 0, "even": k // 2, "any": k - 1}[pads] for k in window]
        most = most if self.chance(0.6) else [0] * axes
        before = [self.randint(0, limit) for limit in most]
        after = before if pads == "even" else [self.randint(0, limit) for limit in most]
        geometry = {
            "window": window,
            "stride": [self.choice((1, 2, 2, 3, k, k)) for k in window],
            "dilation": [self.randint(1, 3) if dilated else 1 for _ in window],
            "pad_before": before,
            "pad_after": after,
        }
        spans = zip(extents(geometry), geometry["dilation"], before, after, strict=True)
        spare = self.choice((0, 2, 4, 60 // axes**2, 60 // axes**2))
        return geometry, [max(e - a - b, d) + self.randint(0, spare) for e, d, a, b in spans]

    def plane(self, axes):
        """Input sizes for global and adaptive pooling."""
        scale = self.choice((1, 1, 1, 2, 3))
        return [scale * self.choice(WINDOWS[axes]) for _ in range(axes)]

    def quant(self, dtype):
        limits = np.iinfo(dtype)
        scale = self.choice((2.0 ** self.randint(-8, 1), *[2 ** self.uniform(-9, 1)] * 3))
        ends = (limits.min, limits.max, (limits.min + limits.max + 1) // 2)
        zero = self.choice(ends) if self.chance(0.3) else self.randint(limits.min, limits.max)
        return [float(np.float32(scale)), zero]

    def requant(self, dtype):
        """Both sides' quantisation: equal, at a ratio that keeps ties, or at any ratio."""
        scale, zero = self.quant(dtype)
        ratio = self.choice((1, 1, 1, 0.5, 2, 4, *[2 ** self.uniform(-2, 3)] * 4))
        other = zero if self.chance(0.5) else self.quant(dtype)[1]
        output = [float(np.float32(scale * ratio)), other]
        return {"input_quant": [scale, zero], "output_quant": output}

    def tensor(self, problem, sizes, dtype):
        batch = self.choice((1, 1, 2, 3))
        room = max(MOST_ELEMENTS // (batch * math.prod(sizes)), 1)
        shape = (batch, self.choice([c for c in CHANNELS if c <= room]), *sizes)
        return in_layout(problem, self.values(shape, np.dtype(dtype)).astype(dtype))

    def values(self, shape, dtype):
        generator = np.random.default_rng(self.getrandbits(64))
        if dtype.kind == "f":
            x = generator.normal(self.choice((0, 3)), 4, shape)
            return x.round() if self.chance(0.3) else x
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        if self.chance(0.5):
            return generator.integers(low, high, shape, endpoint=True)
        # Two neighbouring values in each channel: sums land on ties even in large windows.
        base = generator.integers(low, high, (*shape[:2], *[1] * len(shape[2:])))
        return base + generator.integers(0, 2, shape)

    def unpooling(self, problem, whole_tensor):
        """Fills in an unpool problem, and gives its inputs. Indices may repeat."""
        geometry, sizes = self.windows(self.axes(), "none")
        sizes = [min(size, 5) for size in sizes]
        spans = zip(sizes, geometry["stride"], geometry["window"], strict=True)
        x = self.tensor(problem, sizes, "float32")
        count = math.prod((size - 1) * s + k for size, s, k in spans)
        count *= x.size // math.prod(sizes) if whole_tensor else 1
        problem |= geometry
        return [x, np.random.default_rng(self.getrandbits(64)).integers(0, count, x.shape)]
