"""The seeded input on which two ways of rounding an integer layer are compared."""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnpool.report.geometry import axes_of, output_size
from nnpool.report.problem import STORAGE, Problem, Sizes

SAMPLE_OUTPUTS = 2**15
SAMPLE_INPUTS = 2**21
# What is kept of an image with more inputs than that.
KEPT_CHANNELS = 4096
KEPT_WINDOWS = 32

REAL_BOUNDS = {"none": (-np.inf, np.inf), "relu": (0, np.inf), "relu1": (-1, 1), "relu6": (0, 6)}


def sample_shape(problem: Problem) -> Sizes:
    """Enough images for a steady share, or a part of one image if that is large."""
    image = problem.shape[1:]
    if prod(image) > SAMPLE_INPUTS:
        spatial = tuple(axis.shortened(KEPT_WINDOWS) for axis in axes_of(problem))
        return problem.with_sizes(1, min(problem.channels, KEPT_CHANNELS), spatial).shape
    outputs = problem.channels * prod(output_size(problem))
    return (max(1, min(SAMPLE_OUTPUTS // outputs, SAMPLE_INPUTS // prod(image))), *image)


def unsaturated_inputs(problem: Problem) -> tuple[float, float]:
    """The lowest and highest stored input whose value the output can hold."""
    codes = np.iinfo(STORAGE[problem.dtype])
    in_scale, in_zero = problem.input_quant or (1.0, 0)
    out_scale, out_zero = problem.output_quant or (in_scale, in_zero)
    reals = (np.array([codes.min, codes.max]) - out_zero) * out_scale
    reals = np.clip(reals, *REAL_BOUNDS[problem.activation])
    low, high = np.clip(reals / in_scale + in_zero, codes.min, codes.max)
    return float(low), float(high)


@lru_cache(maxsize=1)
def seeded_sample(problem: Problem) -> NDArray[Any]:
    """Each plane is noise around a level of its own, and the levels span the output's range.

    Uniform input would not do: its averages all lie near the middle, and its maxima near the top,
    where a narrower output saturates and every runtime agrees.
    """
    generator = np.random.default_rng(0)
    low, high = unsaturated_inputs(problem)
    planes = problem.with_sizes(problem.shape[0], problem.channels, (1,) * problem.axes).shape
    places = (generator.permutation(prod(planes)).reshape(planes) + 0.5) / prod(planes)
    levels = low + (high - low) * places
    # Noise of half a step still gives averages between two stored values.
    spreads = np.maximum(np.minimum(levels - low, high - levels), 0.5)
    x = generator.random(problem.shape, np.float32)
    x *= 2 * spreads
    x += levels - spreads
    codes = np.iinfo(STORAGE[problem.dtype])
    np.clip(np.rint(x, out=x), codes.min, codes.max, out=x)
    return x.astype(STORAGE[problem.dtype])
