"""The calls of docs/recipes.md. Each side allocates its output, as it does there."""

import functools
import tempfile
from pathlib import Path

import bottleneck
import cv2
import dask.array as da
import nnpool
import numpy as np
from scipy import ndimage
from skimage.measure import block_reduce

from .job import Array, Job, NamedJobs, Way, noise
from .libraries import centred

TITLE = "The recipes beside the usual calls"
PHOTO, VOLUME, SERIES = (1080, 1920), (256, 256, 256), (1_000_000,)
FILTER = {"stride": 1, "pad": "same-lower"}


def blocks(op: str) -> Job:
    x = noise(PHOTO, "float32")
    function = {"max": np.max, "avg": np.mean}[op]
    usual = {"block_reduce": Way(lambda: block_reduce(x, 4, function))}
    return Job(
        Way(lambda: nnpool.pool(x, 4, op=op, ceil=True, divisor="window")), usual, exact=op == "max"
    )


def morphology(op: str, window: int) -> Job:
    x, square = noise(PHOTO, "uint8"), np.ones((window, window), np.uint8)
    function = {"max": cv2.dilate, "min": cv2.erode}[op]
    usual = {"OpenCV": Way(lambda: function(x, square))}
    return Job(Way(lambda: nnpool.pool(x, window, op=op, **FILTER)), usual)


def blur(window: int) -> Job:
    x = noise(PHOTO, "uint8")
    inside = centred(x, window)
    usual = {"OpenCV": Way(lambda: cv2.blur(x, (window, window)), inside)}
    return Job(Way(lambda: nnpool.avg_pool(x, window, **FILTER), inside), usual, exact=False)


def shrink(factor: int) -> Job:
    x = noise((*PHOTO, 3), "uint8")
    size = (PHOTO[1] // factor, PHOTO[0] // factor)
    usual = {"OpenCV": Way(lambda: cv2.resize(x, size, interpolation=cv2.INTER_AREA))}
    return Job(Way(lambda: nnpool.avg_pool(x, factor, layout="hwc")), usual, exact=False)


def maximum_filter() -> Job:
    x = noise(PHOTO, "float32")
    usual = {"SciPy": Way(lambda: ndimage.maximum_filter(x, 15))}
    return Job(Way(lambda: nnpool.max_pool(x, 15, **FILTER)), usual)


def moving(op: str) -> Job:
    x = noise(SERIES, "float64")
    function = {"max": bottleneck.move_max, "avg": bottleneck.move_mean}[op]
    ours = Way(lambda: nnpool.pool(x, 100, op=op, stride=1, pad=[(99, 0)]))
    return Job(ours, {"Bottleneck": Way(lambda: function(x, 100, min_count=1))}, exact=op == "max")


def peaks() -> Job:
    x = noise((80, 128, 128), "float32")
    usual = {"SciPy": Way(lambda: x == ndimage.maximum_filter(x, (1, 3, 3)))}
    return Job(Way(lambda: x == nnpool.max_pool(x, 3, layout="chw", **FILTER)), usual)


def gem() -> Job:
    x = noise((8, 2048, 7, 7), "float32")

    def ours() -> Array:
        norms = nnpool.lp_pool(x.clip(1e-6), p=3, global_=True, layout="nchw")
        return norms[:, :, 0, 0] / 49 ** (1 / 3)

    usual = {"NumPy": Way(lambda: (x.clip(1e-6) ** 3).mean((2, 3)) ** (1 / 3))}
    return Job(Way(ours), usual, exact=False)


def volume_in_chunks() -> Job:
    with tempfile.TemporaryDirectory() as folder:  # The mapping outlives the file's name.
        path = Path(folder) / "volume.npy"
        np.save(path, noise(VOLUME, "uint16"))
        volume = da.from_array(np.load(path, mmap_mode="r"), chunks=128)
    shrink_chunk = functools.partial(nnpool.max_pool, window=4, layout="dhw")
    ours = volume.map_blocks(shrink_chunk, chunks=(32, 32, 32), meta=np.uint16([]))
    usual = da.coarsen(np.max, volume, {0: 4, 1: 4, 2: 4})
    return Job(
        Way(lambda: ours.compute(scheduler="synchronous")),
        {"Dask": Way(lambda: usual.compute(scheduler="synchronous"))},
    )


def jobs() -> NamedJobs:
    partial = functools.partial
    yield "block_reduce, max of 4", partial(blocks, "max")
    yield "block_reduce, mean of 4", partial(blocks, "avg")
    for window in (3, 31):
        yield f"dilate {window}", partial(morphology, "max", window)
        yield f"erode {window}", partial(morphology, "min", window)
        yield f"blur {window}", partial(blur, window)
    for factor in (2, 4):
        yield f"INTER_AREA by {factor}", partial(shrink, factor)
    yield "maximum_filter 15", maximum_filter
    yield "moving max of 100", partial(moving, "max")
    yield "moving mean of 100", partial(moving, "avg")
    yield "heat-map peaks", peaks
    yield "GeM", gem
    yield "Dask, max of 4", volume_in_chunks
