"""PyTorch's functional pooling, on its x86 and qnnpack quantised engines."""

import math
import warnings
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from peers.draw import channels_first, in_layout

RUNTIME = f"PyTorch {torch.__version__}"
ENGINES = {"torch": "x86", "torch-qnnpack": "qnnpack"}

torch.set_num_threads(1)
warnings.filterwarnings("ignore", message=".*quantized tensor creation.*deprecated")
warnings.filterwarnings("ignore", message=".*not implemented for QNNPACK. Falling back")


def draw_bins(draw, problem):
    sizes = draw.plane(draw.axes())
    if draw.chance(0.3):
        problem["global"] = True
    elif draw.chance(0.4):
        divisors = [[n for n in range(1, 8) if size % n == 0] for size in sizes]
        problem |= {"adaptive": True, "output_size": [*map(draw.choice, divisors)]}
    else:
        problem |= {"adaptive": True, "output_size": [draw.randint(1, 7) for _ in sizes]}
    return sizes


def draw_windows(draw, problem):
    average = problem["op"] == "avg"
    geometry, sizes = draw.windows(draw.axes(), "even", dilated=not average and draw.chance(0.3))
    problem |= geometry | {"ceil": draw.chance(0.3)}
    if average and len(sizes) > 1 and draw.chance(0.15):
        problem["divisor"] = draw.choice((1, 2, 3, 6, 10, 14, 82, math.prod(geometry["window"])))
    elif average:
        problem["divisor_rule"] = draw.choice(("inside", "padded"))
    if average and len(sizes) == 3:  # avg_pool3d refuses a window larger than the unpadded input.
        sizes = [*map(max, sizes, geometry["window"])]
    return sizes


def draw_problem(draw, dialect):
    kinds = {"avg": 75, "max": 8, "ordered": 7, "indices": 7, "unpool": 3}
    (kind,) = draw.choices([*kinds], kinds.values())
    op = {"ordered": "avg", "indices": "max"}.get(kind, kind)
    problem = {"op": op, "channels_last": draw.chance(0.5)}
    if kind == "unpool":
        return problem, draw.unpooling(problem, whole_tensor=False)

    bins = kind in ("avg", "indices") and draw.chance(0.35)
    sizes = draw_bins(draw, problem) if bins else draw_windows(draw, problem)
    if kind in ("ordered", "indices"):
        problem[kind] = True
        x = draw.tensor(problem, sizes, "float32")
        if kind == "indices" and draw.chance(0.3):
            x[x > 7] = draw.choice((np.nan, np.inf))
        return problem, [x]
    dtype = draw.choice(("int8", "uint8") if dialect == "torch" else ("int8", *["uint8"] * 5))
    problem["input_quant"] = draw.quant(dtype)
    return problem, [draw.tensor(problem, sizes, dtype)]


def qnnpack_defect(problem, x):
    axes, average = x.ndim - 2, problem["op"] == "avg"
    if axes == 3 and not average:
        return "qnnpack refuses 3-D max"
    if axes == 3 or x.dtype != np.uint8 or "window" not in problem or problem["ceil"]:
        return None
    taps, pads = math.prod(problem["window"]), problem["pad_before"]
    if taps == 1:
        return "qnnpack refuses a window of one tap"
    uncounted_pads = problem.get("divisor_rule") == "inside" and any(pads)
    if uncounted_pads or problem.get("divisor", taps) != taps:
        return "qnnpack ignores count_include_pad=False and divisor_override"
    if any(pad and d > 1 for pad, d in zip(pads, problem["dilation"], strict=True)):
        return "qnnpack's dilated max reads the edge pixel in place of padding"
    return None


def defect(problem, x):
    if "input_quant" not in problem:
        return None
    if problem["dialect"] == "torch-qnnpack" and (found := qnnpack_defect(problem, x)):
        return found
    if problem["op"] != "avg":
        return None
    _, channels, *sizes = channels_first(problem, x).shape
    if problem.get("global"):
        outputs = [1] * len(sizes)
    else:
        outputs = pool(problem, torch.zeros(1, 1, *sizes)).shape[2:]
    if list(outputs) == [1, 1, 1] and "window" not in problem:
        return "a 3-D global average can be off by one"
    one_pixel = math.prod(sizes) == 1 and channels > 1 and not problem["channels_last"]
    if one_pixel and math.prod(outputs) > 1:
        return "a channels-first input of one pixel gives permuted outputs"
    return None


def bind(problem, x, *indices):
    """The function with all its arguments, ready to call."""
    axes, op = x.ndim - 2, problem["op"]
    options = {"return_indices": True} if problem.get("indices") else {}
    if "window" not in problem:
        bins = problem.get("output_size", 1)
        return partial(getattr(functional, f"adaptive_{op}_pool{axes}d"), x, bins, **options)

    geometry = problem["window"], problem["stride"], problem["pad_before"]
    if op == "unpool":
        return partial(getattr(functional, f"max_unpool{axes}d"), x, *indices, *geometry)
    if op == "max":
        options["dilation"] = problem["dilation"]
    elif "divisor" in problem:
        options["divisor_override"] = problem["divisor"]
    else:
        options["count_include_pad"] = problem["divisor_rule"] == "padded"
    function = getattr(functional, f"{op}_pool{axes}d")
    return partial(function, x, *geometry, ceil_mode=problem["ceil"], **options)


def pool(problem, x, *indices):
    return bind(problem, x, *indices)()


def run(problem, inputs):
    torch.backends.quantized.engine = ENGINES[problem["dialect"]]
    x, *indices = (torch.from_numpy(array) for array in inputs)
    if "input_quant" in problem:
        x = torch._make_per_tensor_quantized_tensor(x, *problem["input_quant"])
    tensors = (x, *indices)
    if problem["channels_last"]:
        tensors = [t.permute(0, t.ndim - 1, *range(1, t.ndim - 1)) for t in tensors]
    result = pool(problem, *tensors)
    results = result if isinstance(result, tuple) else [result]
    return [in_layout(problem, (t.int_repr() if t.is_quantized else t).numpy()) for t in results]
