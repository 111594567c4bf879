"""Each library's fastest calls for a job. Those that take an output are given one."""

import bottleneck
import cv2
import numpy as np
import scipy.ndimage
import skimage.measure

from .job import Array, Way

PIECE = 1 << 15  # Samples of a series that stay in the cache.

cv2.setNumThreads(1)
cv2.ocl.setUseOpenCL(False)


def margins(window: int) -> tuple[int, int]:
    """The taps before and after the centre, as OpenCV and SciPy place it."""
    return window // 2, (window - 1) // 2


def centred(x: Array, window: int) -> tuple[slice, ...]:
    """The outputs whose window lies wholly inside `x`."""
    before, after = margins(window)
    return tuple(slice(before, size - after) for size in x.shape)


def opencv_filter(
    op: str, image: Array, size: tuple[int, int], out: Array, anchor: tuple[int, int] = (-1, -1)
) -> None:
    if op == "max":
        cv2.dilate(image, np.ones(size, np.uint8), out, anchor)
    else:
        cv2.blur(image, size[::-1], out, anchor)


def opencv_series(x: Array, op: str, window: int) -> Way:
    """In pieces, as OpenCV buffers several rows. Each piece overwrites the last one's border."""
    padded = np.ones(len(x) + window, x.dtype)
    from_first_centre = padded[window // 2 :][: len(x)]

    def call() -> Array:
        for start in range(0, len(x), PIECE):
            piece = np.s_[None, start : start + PIECE + window]
            opencv_filter(op, x[piece], (1, window), from_first_centre[piece], anchor=(0, 0))
        return padded[: len(x)]

    return Way(call, centred(x, window))


def opencv_moving(x: Array, op: str, window: int) -> Way:
    """OpenCV filters images, so a volume takes its slices and then its depth."""
    if x.ndim == 1:
        return opencv_series(x, op, window)
    out = x.copy()

    def call() -> Array:
        if x.ndim == 2:
            opencv_filter(op, x, (window, window), out)
        else:
            for image, target in zip(x, out, strict=True):
                opencv_filter(op, image, (window, window), target)
            for section in out.swapaxes(0, 1):
                opencv_filter(op, section, (window, 1), section)
        return out

    return Way(call, centred(x, window))


def scipy_moving(x: Array, op: str, window: int) -> Way:
    """scikit-image's dilation by a rectangle is this too."""
    function = scipy.ndimage.maximum_filter if op == "max" else scipy.ndimage.uniform_filter
    # Into integers, a mean would be truncated after each axis.
    out = x.astype(np.float32) if op == "avg" and x.dtype.kind == "u" else x.copy()
    return Way(lambda: function(x, window, output=out), centred(x, window))


def bottleneck_moving(x: Array, op: str, window: int) -> Way:
    """Its windows end at their output. `min_count` keeps NaN out of the later axes."""
    function = bottleneck.move_max if op == "max" else bottleneck.move_mean

    def call() -> Array:
        y = x
        for axis in range(x.ndim):
            y = function(y, window, min_count=1, axis=axis)
        return y

    return Way(call, (slice(window - 1, None),) * x.ndim)


def moving(x: Array, op: str, window: int) -> dict[str, Way]:
    ways = {"OpenCV": opencv_moving(x, op, window), "SciPy": scipy_moving(x, op, window)}
    if x.dtype.kind == "f":  # Bottleneck has no compiled loops for small integers.
        ways["Bottleneck"] = bottleneck_moving(x, op, window)
    return ways


def opencv_block_means(x: Array, block: int) -> Way:
    """Resizing by area, for a volume first its slices and then its depth."""
    out = x[(slice(None, None, block),) * x.ndim].copy()
    slices = x[..., ::block, ::block].copy() if x.ndim == 3 else out

    def shrink(image: Array, target: Array) -> None:
        cv2.resize(image, target.shape[::-1], target, interpolation=cv2.INTER_AREA)

    def call() -> Array:
        if x.ndim < 3:
            shrink(np.atleast_2d(x), np.atleast_2d(out))
        else:
            for image, target in zip(x, slices, strict=True):
                shrink(image, target)
            shrink(slices.reshape(len(slices), -1), out.reshape(len(out), -1))
        return out

    return Way(call)


def opencv_block_maxima(x: Array, block: int) -> Way:
    """It has no stride, so this dilates and keeps each block's centre."""
    dilate = opencv_moving(x, "max", block).call
    centres = (slice(block // 2, None, block),) * x.ndim
    return Way(lambda: dilate()[centres].copy())


def bottleneck_blocks(x: Array, op: str, block: int) -> Way:
    function = bottleneck.nanmax if op == "max" else bottleneck.nanmean

    def call() -> Array:
        y = x
        for axis in reversed(range(x.ndim)):
            split = (*y.shape[:axis], -1, block, *y.shape[axis + 1 :])
            y = function(y.reshape(split), axis=axis + 1)
        return y

    return Way(call)


def blocks(x: Array, op: str, block: int) -> dict[str, Way]:
    reduce = np.max if op == "max" else np.mean
    ways = {
        "OpenCV": opencv_block_maxima(x, block) if op == "max" else opencv_block_means(x, block),
        "scikit-image": Way(lambda: skimage.measure.block_reduce(x, block, reduce)),
    }
    if x.dtype.kind == "f":
        ways["Bottleneck"] = bottleneck_blocks(x, op, block)
    return ways
