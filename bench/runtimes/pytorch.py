"""PyTorch, in the memory format of the case, on plain and on quantised tensors."""

from functools import partial

import numpy as np
import torch
from peers import pytorch

from runtimes.call import Call, Problem, quantised, requantises, spatial

RUNTIME = pytorch.RUNTIME

torch.set_grad_enabled(False)


def tensor_of(problem: Problem, x: np.ndarray, engine: str | None) -> torch.Tensor:
    tensor = torch.from_numpy(x.view(np.uint8)).view(getattr(torch, x.dtype.name))
    if engine:
        scale, zero = quantised(problem)["input_quant"]
        tensor = torch._make_per_tensor_quantized_tensor(tensor, scale, zero)
    return tensor.movedim(-1, 1) if problem["channels_last"] else tensor


def array_of(problem: Problem, dtype: np.dtype, result: torch.Tensor | tuple) -> np.ndarray:
    y = result[0] if problem["indices"] else result
    y = y.int_repr() if y.is_quantized else y
    y = y.movedim(1, -1) if problem["channels_last"] else y
    return y.contiguous().view(-1).view(torch.uint8).numpy().view(dtype)


def with_even_pads(problem: Problem) -> Problem | None:
    """PyTorch pads both sides alike, and reaches further only in ceil mode."""
    sizes, wanted = spatial(problem, "shape"), spatial(problem, "output_shape")
    if any(
        2 * pad > taps for pad, taps in zip(problem["pad_before"], problem["window"], strict=True)
    ):
        return None
    plane = torch.empty(1, 1, *sizes, device="meta")
    for ceil in (False, True):
        candidate = problem | {"ceil": ceil}
        shape = pytorch.pool(candidate | {"op": "max", "indices": False}, plane).shape
        if list(shape[2:]) == wanted:
            return candidate
    return None


def has_kernel(engine: str | None, problem: Problem, x: np.ndarray) -> bool:
    average = problem["op"] == "avg"
    if requantises(problem) or (average and max(problem["dilation"]) > 1):
        return False
    if engine == "qnnpack":
        return x.dtype == np.uint8 and x.ndim < 5 and not problem["indices"]
    if engine:
        return x.itemsize == 1 and not problem["indices"]
    if x.dtype.kind in "iu":  # The channels-last kernel counts pixels in the element's type.
        return not (average or problem["channels_last"] or x.dtype == np.uint16 or x.ndim == 3)
    return True


def prepare(function: str, engine: str | None, problem: Problem, x: np.ndarray) -> Call | None:
    if not has_kernel(engine, problem, x):
        return None
    if function != "pooling" and not (problem["whole"] and problem["op"] == "avg"):
        return None
    tensor = tensor_of(problem, x, engine)
    if function == "mean":
        run = partial(torch.mean, tensor, tuple(range(2, x.ndim)), True)
    elif function == "adaptive":
        run = pytorch.bind({"op": "avg"}, tensor)
    elif even := with_even_pads(problem):
        run = pytorch.bind(even, tensor)
    else:
        return None
    select = partial(setattr, torch.backends.quantized, "engine", engine or "x86")
    return Call(run, partial(array_of, problem, x.dtype), select)


WAYS = {
    "pooling": partial(prepare, "pooling", None),
    "mean": partial(prepare, "mean", None),
    "x86 pooling": partial(prepare, "pooling", "x86"),
    "x86 adaptive": partial(prepare, "adaptive", "x86"),
    "qnnpack pooling": partial(prepare, "pooling", "qnnpack"),
    "qnnpack adaptive": partial(prepare, "adaptive", "qnnpack"),
}
