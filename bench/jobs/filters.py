"""The jobs of NumPy's users: moving maxima and means, and block reduction."""

import functools
import itertools

from . import libraries
from .job import Job, NamedJobs, Way, noise, plane_pooling

TITLE = "nnpool beside OpenCV, SciPy, scikit-image and Bottleneck"
OPS = {"max": "max", "avg": "mean"}
# Each array's name, shape and type, its moving windows, and blocks that divide it.
ARRAYS = [
    ("1080p u8", (1080, 1920), "uint8", (3, 7, 15, 63, 255), (3, 8)),
    ("1080p u16", (1080, 1920), "uint16", (3, 7, 15, 63, 255), (3, 8)),
    ("4K f32", (2160, 3840), "float32", (3, 15, 63, 255), (4, 10)),
    ("volume u8", (256, 256, 256), "uint8", (3, 15), (4,)),
    ("volume f32", (256, 256, 256), "float32", (3, 9, 31), (4, 8)),
    ("series f32", (10_000_000,), "float32", (3, 30, 1000), (10, 1000)),
    ("series f64", (10_000_000,), "float64", (3, 30, 1000), (10, 1000)),
]


def moving(shape: tuple[int, ...], dtype: str, op: str, window: int) -> Job:
    x = noise(shape, dtype)
    pads = (libraries.margins(window),) * x.ndim
    ours = Way(plane_pooling(x, op, window, stride=1, pad=pads), libraries.centred(x, window))
    return Job(ours, libraries.moving(x, op, window), exact=op == "max")


def blocks(shape: tuple[int, ...], dtype: str, op: str, block: int) -> Job:
    x = noise(shape, dtype)
    return Job(Way(plane_pooling(x, op, block)), libraries.blocks(x, op, block), exact=op == "max")


def jobs() -> NamedJobs:
    for array, shape, dtype, windows, block_sizes in ARRAYS:
        for kind, job, sizes in (("moving", moving, windows), ("block", blocks, block_sizes)):
            for op, size in itertools.product(OPS, sizes):
                name = f"{array}, {kind} {OPS[op]} {size}"
                yield name, functools.partial(job, shape, dtype, op, size)
