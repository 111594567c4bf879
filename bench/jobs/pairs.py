"""Problems where a cliff could lie, each beside a neighbour that should take about as long."""

from functools import partial

import nnpool
import numpy as np

from . import c_calls
from .job import Array, Job, NamedJobs, Way, noise, plane_pooling

TITLE = "nnpool beside itself and NumPy"
HD, SQUARE = (1080, 1920), (512, 512)


def sliding(shape: tuple[int, ...], dtype: str, op: str, window: int, **keywords: int) -> Way:
    return Way(plane_pooling(noise(shape, dtype), op, window, **{"stride": 1, **keywords}))


def beside(ours: Way, name: str, neighbour: Way) -> Job:
    return Job(ours, {name: neighbour}, same_result=False)


def one_more_sample() -> Job:
    longer, shorter = (sliding((n,), "float32", "max", 1000) for n in (1_973_790, 1_973_789))
    return beside(longer, "1,973,789 samples", shorter)


def one_more_tap() -> Job:
    return beside(sliding(HD, "uint8", "avg", 129), "window 128", sliding(HD, "uint8", "avg", 128))


def volume() -> Job:
    shape = (96, 96, 96)
    planes = plane_pooling(noise(shape, "float32"), "max", (1, 9, 9), stride=1)
    depth = plane_pooling(planes(), "max", (9, 1, 1), stride=1)

    def two_calls() -> Array:
        planes()
        return depth()

    return Job(sliding(shape, "float32", "max", 9), {"two calls": Way(two_calls)})


def narrow_type(dtype: str) -> Job:
    return beside(sliding(SQUARE, dtype, "max", 63), "f32", sliding(SQUARE, "float32", "max", 63))


def strided() -> Job:
    two, one = (sliding(SQUARE, "uint8", "max", 15, stride=stride) for stride in (2, 1))
    return beside(two, "stride 1", one)


def dilated() -> Job:
    x = noise(SQUARE, "uint8")
    copy = Way(partial(np.copyto, x.copy(), x))
    return beside(sliding(SQUARE, "uint8", "max", 13, dilation=2), "a copy", copy)


def block_means(block: int) -> Way:
    return sliding((1024, 1024), "float32", "avg", block, stride=block)


def blocks_beside_seven(block: int) -> Job:
    return beside(block_means(block), "blocks of 7", block_means(7))


def blocks_beside_numpy(block: int) -> Job:
    count = 1024 // block
    x = noise((1024, 1024), "float32")[: count * block, : count * block]
    split = x.reshape(count, block, count, block)
    peers = {
        "NumPy, at once": Way(lambda: split.mean((1, 3))),
        "NumPy, rows first": Way(lambda: split.sum(1).sum(2) / block**2),
        "NumPy, einsum": Way(lambda: np.einsum("ijk->ij", split.sum(1)) / block**2),
    }
    return Job(block_means(block), peers, exact=False)


def no_plan(shape: tuple[int, ...], dtype: str, window: int) -> Job:
    x = noise(shape, dtype)
    found = nnpool.explain(shape, dtype, window, stride=1, pad="same", layout="nchw")
    desc = c_calls.describe(found.desc)
    planned = Way(c_calls.with_plan(desc, x, x.copy()))
    return Job(Way(c_calls.without_plan(desc, x, x.copy())), {"a plan": planned})


def in_place(dtype: str, op: str, window: int) -> Job:
    x = noise((1, 112, 112, 64), dtype)
    found = nnpool.explain(x.shape, dtype, window, op=op, stride=2)
    desc = c_calls.describe(found.desc)
    overwritten = x.copy()
    y = np.ndarray(found.output_shape, dtype, buffer=overwritten.data)
    apart = Way(c_calls.with_plan(desc, x, y.copy()))
    return Job(Way(c_calls.with_plan(desc, overwritten, y)), {"not in place": apart}, op == "max")


def jobs() -> NamedJobs:
    yield "f32 1,973,790 samples, max 1000", one_more_sample
    yield "u8 1080x1920, mean 129", one_more_tap
    yield "f32 96x96x96, max 9", volume
    yield "f16 512x512, max 63", partial(narrow_type, "float16")
    yield "s16 512x512, max 63", partial(narrow_type, "int16")
    yield "u8 512x512, max 15, stride 2", strided
    yield "u8 512x512, max 13, dilation 2", dilated
    for block in (8, 10):
        name = f"f32 1024x1024, block mean {block}"
        yield name, partial(blocks_beside_seven, block)
        yield f"{name}, NumPy", partial(blocks_beside_numpy, block)
    yield "nnpool_pool(), u8 1080x1920, max 31", partial(no_plan, (1, 1, *HD), "uint8", 31)
    yield "nnpool_pool(), f32 512x20x20, max 13", partial(no_plan, (1, 512, 20, 20), "float32", 13)
    yield "in place, f32 112x112x64, max 2", partial(in_place, "float32", "max", 2)
    yield "in place, s8 112x112x64, mean 3, stride 2", partial(in_place, "int8", "avg", 3)
