"""The pooling operator for neural-network inference.

Every function takes these keywords, and None stands for one that is left out. A per-axis value is
a sequence with the outermost axis first, or one integer for all axes.

window, stride, dilation
    Per axis. The stride defaults to the window, and the dilation to 1.
global_, adaptive
    In place of a window: one window over all spatial axes, or the output size per axis.
pad
    "valid", "same" or "same-lower"; or per axis an integer or (before, after).
ceil, output_size
    Round the output size up, or give it per axis.
layout
    nhwc, nchw, nwc, ncw, ndhwc or ncdhw; n and c may be left out, as in hwc, nw or dhw. The
    default is w for 1 axis, hw for 2, and channels last for 4 or 5. 3 axes have none.
dtype
    "bf16" reads 2-byte integers or raw data as bfloat16. Nothing is ever converted.
divisor, include_pad
    "inside" (the default), "padded", "window" or an integer. include_pad means "padded".
ordered
    Sum a float32 average in row-major order: the same bits on every kernel.
input_quant, output_quant
    (scale, zero point), for 8-bit and 16-bit integers.
activation, clamp
    "relu", "relu1" or "relu6"; and (low, high) in stored values.
dialect
    Whose integer results and indices to give: one of DIALECTS.
threads, isa, kernel, workspace_limit, device
    At most so many threads; nothing beyond one of ISAS; a kernel by name; bytes for each thread;
    and "cpu", "opencl" or "opencl:NAME".
program_cache
    A folder in which an OpenCL device keeps its built programs between runs.
out, return_indices
    The array to write and return; and for max and min, also return where each value came from.
"""

from nnpool._core import (
    DIALECTS,
    ISAS,
    __version__,
    avg_pool,
    compare,
    explain,
    lp_pool,
    max_pool,
    max_unpool,
    min_pool,
    pool,
    rms_pool,
)
from nnpool._results import Comparison, Explanation, Finding, Launch

__all__ = [
    "DIALECTS",
    "ISAS",
    "Comparison",
    "Explanation",
    "Finding",
    "Launch",
    "__version__",
    "avg_pool",
    "compare",
    "explain",
    "lp_pool",
    "max_pool",
    "max_unpool",
    "min_pool",
    "pool",
    "rms_pool",
]
