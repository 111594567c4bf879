"""Adaptive and lp pooling beside PyTorch, which is given the same memory."""

import itertools
from functools import partial

import torch
from torch.nn import functional

from .job import Array, Job, NamedJobs, Way, noise, pooling

TITLE = f"nnpool beside PyTorch {torch.__version__}"
FORMATS = {"nchw": torch.contiguous_format, "nhwc": torch.channels_last}
ORDERS = (2, 3, 4, 2.5)

torch.set_num_threads(1)
torch.set_grad_enabled(False)


def image(shape: tuple[int, ...], layout: str) -> tuple[Array, torch.Tensor]:
    """Both have the axes NCHW, and lie in memory as `layout` says."""
    tensor = torch.from_numpy(noise((1, *shape), "float32")).to(memory_format=FORMATS[layout])
    return tensor.numpy(), tensor


def adaptive(layout: str, op: str) -> Job:
    x, tensor = image((3, 720, 1280), layout)
    function = functional.adaptive_max_pool2d if op == "max" else functional.adaptive_avg_pool2d
    ours = Way(pooling(x, op, adaptive=224, layout="nchw"))
    return Job(ours, {function.__name__: Way(lambda: function(tensor, 224))}, exact=op == "max")


def windowed_lp(layout: str, p: float) -> Job:
    x, tensor = image((64, 112, 112), layout)
    peers = {
        "lp_pool2d": Way(lambda: functional.lp_pool2d(tensor, p, 3, 2)),
        "pow, avg_pool2d": Way(
            lambda: functional.avg_pool2d(tensor.pow(p), 3, 2, divisor_override=1).pow_(1 / p)
        ),
    }
    return Job(Way(pooling(x, "lp", 3, stride=2, p=p, layout="nchw")), peers, exact=False)


def global_lp(layout: str, p: float) -> Job:
    """GeM pooling, but for a constant factor. The input is positive, so PyTorch needs no abs()."""
    x, tensor = image((2048, 7, 7), layout)
    peers = {
        "lp_pool2d": Way(lambda: functional.lp_pool2d(tensor, p, 7)),
        "pow, sum": Way(lambda: tensor.pow(p).sum((2, 3), keepdim=True).pow_(1 / p)),
        "vector_norm": Way(lambda: torch.linalg.vector_norm(tensor, p, (2, 3), keepdim=True)),
    }
    return Job(Way(pooling(x, "lp", global_=True, p=p, layout="nchw")), peers, exact=False)


def jobs() -> NamedJobs:
    for layout, op in itertools.product(FORMATS, ("avg", "max")):
        yield f"{layout} 3x720x1280, adaptive {op} to 224", partial(adaptive, layout, op)
    for layout, p in itertools.product(FORMATS, ORDERS):
        yield f"{layout} 64x112x112, lp 3, stride 2, p = {p}", partial(windowed_lp, layout, p)
    for layout, p in itertools.product(FORMATS, ORDERS):
        yield f"{layout} 2048x7x7, global lp, p = {p}", partial(global_lp, layout, p)
