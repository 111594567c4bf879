"""Which calls on quantised tensors nnpool can give PyTorch's own bits for, and in which dialect."""

import math
from functools import cache

import numpy as np
import torch

from nnpool._core import avg_pool
from nnpool._torch_call import Call, Keywords, require
from nnpool._torch_formats import is_dense, looks_channels_last

_REASON = "quantised"
# An odd zero point shows whether it is added before or after a tie is rounded.
_TRIAL_QUANT = 0.3, 37
# Fewer than any vector holds, and enough for every vector width with some left over.
_TRIAL_CHANNELS = 3, 77
_TRIAL_SIZE = 12


def _engine(call: Call) -> str:
    assert call.quantisation is not None
    return call.quantisation[0]


def _runs_on_qnnpack(call: Call, keywords: Keywords) -> bool:
    """That engine leaves everything else to the kernels that the other engines share."""
    if _engine(call) != "qnnpack" or call.dtype != torch.quint8 or call.operator.axes == 3:
        return False
    if not call.operator.adaptive:
        return not keywords["ceil"]
    bins = keywords.get("adaptive", (1, 1))
    return bins != call.sizes and all(n % b == 0 for n, b in zip(call.sizes, bins, strict=True))


def _reads_channels_last(call: Call) -> bool:
    return call.batched and is_dense(call.shape, call.strides, channels_last=True)


def _is_misread(call: Call) -> bool:
    """Where strides fit two formats, PyTorch can write one into an output of the other."""
    if math.prod(call.sizes) == 1:
        return True
    if len(call.shape) < 4 or not is_dense(call.shape, call.strides, channels_last=True):
        return False
    if not call.batched:
        return True
    return call.channels > 1 and not looks_channels_last(call.shape, call.strides)


def _is_3d_window_average(call: Call) -> bool:
    return (call.operator.op, call.operator.axes, call.operator.adaptive) == ("avg", 3, False)


def gives_channels_last(call: Call, keywords: Keywords) -> bool:
    looks_so = call.batched and looks_channels_last(call.shape, call.strides)
    if _runs_on_qnnpack(call, keywords):
        # It works channels-last, and converts back only where that moves something.
        return looks_so or call.channels == 1 or _has_one_output(call, keywords)
    if _reads_channels_last(call):
        return looks_so
    return _is_3d_window_average(call)


def _has_one_output(call: Call, keywords: Keywords) -> bool:
    if call.operator.adaptive:
        return "global_" in keywords
    spans = zip(keywords["window"], keywords.get("dilation", (1, 1)), strict=True)
    axes = zip(call.sizes, keywords["pad"], keywords["stride"], spans, strict=True)
    return all(n + 2 * pad - (w - 1) * d <= stride for n, pad, stride, (w, d) in axes)


@cache
def _rounds_as_the_dialect(
    engine: str, dtype: torch.dtype, axes: int, adaptive: bool, channels_last: bool, qnnpack: bool
) -> bool:
    """Tries one of PyTorch's kernels, as the rounding varies with the release and with the CPU."""
    trials: list[tuple[tuple[int, ...], Keywords]]
    # The qnnpack engine has its own kernel only for even bins and for windows without ceil. Each
    # trial must reach the kernel that is asked about.
    if adaptive:
        bins = (1, 2, 6) if qnnpack else (5, 7) if engine == "qnnpack" else (2, 5, 6)
        trials = [((size,), {"adaptive": size}) for size in bins]
    else:
        ceil = engine == "qnnpack" and not qnnpack
        trials = [((w, 2, 0, ceil), {"window": w, "stride": 2, "ceil": ceil}) for w in (2, 6)]
    function = getattr(torch.nn.functional, f"{'adaptive_' * adaptive}avg_pool{axes}d")
    letters = "dhw"[-axes:]
    layout = f"n{letters}c" if channels_last else f"nc{letters}"
    to_channels_first = [layout.index(axis) for axis in f"nc{letters}"]
    random = np.random.default_rng(0)
    for channels in _TRIAL_CHANNELS:
        shape = [{"n": 2, "c": channels}.get(axis, _TRIAL_SIZE) for axis in layout]
        values = torch.from_numpy(random.uniform(-10, 25, shape).astype(np.float32))
        x = torch.quantize_per_tensor(values, *_TRIAL_QUANT, dtype)
        stored = x.int_repr().numpy()
        for arguments, geometry in trials:
            theirs = function(x.permute(to_channels_first), *arguments).int_repr().numpy()
            options: Keywords = {"input_quant": _TRIAL_QUANT, "dialect": _dialect(qnnpack)}
            ours = avg_pool(stored, layout=layout, **options, **geometry)
            if not np.array_equal(ours.transpose(to_channels_first), theirs):
                return False
    return True


def _dialect(qnnpack: bool) -> str:
    return "torch-qnnpack" if qnnpack else "torch"


def _check_qnnpack(call: Call, keywords: Keywords) -> None:
    require(call.batched)
    if call.operator.adaptive:
        return
    taps, pads = math.prod(keywords["window"]), keywords["pad"]
    require(taps > 1)
    if call.operator.op == "max":
        # It reads the edge pixel in place of padding, which a dilated window would have skipped.
        dilations = keywords["dilation"]
        require(not any(p and d > 1 for p, d in zip(pads, dilations, strict=True)), _REASON)
    else:
        # It divides by the whole window, whatever it is asked.
        divisor = keywords["divisor"]
        require(divisor in ("padded", taps) or (divisor == "inside" and not any(pads)), _REASON)


def keywords_for(call: Call, keywords: Keywords) -> Keywords:
    """What to add to the keywords of a 2-D or 3-D call, or raises Declined."""
    assert call.quantisation is not None
    engine, scale, zero_point = call.quantisation
    operator, axes = call.operator, call.operator.axes
    require(not operator.indices, "dtype")
    # These kernels do not repeat a single number for each axis, or take 3-D windows unbatched.
    require(all(len(a) in (0, axes) for a in call.arguments if isinstance(a, list)))
    require(call.batched or axes == 2 or operator.adaptive)
    require((engine, operator.op, axes) != ("qnnpack", "max", 3))
    require(not _is_misread(call), _REASON)
    qnnpack = _runs_on_qnnpack(call, keywords)
    if qnnpack:
        _check_qnnpack(call, keywords)
    if operator.op == "max":
        return {"dialect": "torch"}

    require(axes == 2 or "global_" not in keywords, _REASON)  # It can be off by one.
    # The dialect rounds one channel as channels-last, which PyTorch does only where that is dense.
    channels_last = _reads_channels_last(call) or _is_3d_window_average(call)
    require(channels_last or qnnpack or call.channels > 1, _REASON)
    kernel = axes, operator.adaptive, channels_last, qnnpack
    require(_rounds_as_the_dialect(engine, call.dtype, *kernel), _REASON)
    return {"dialect": _dialect(qnnpack), "input_quant": (scale, zero_point)}
