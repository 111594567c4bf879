"""What to write instead: the ends of the extension's refusals, and its one warning."""

import difflib
import sys
import warnings

# Each keyword, with its names in PyTorch, ONNX, Keras, JAX, SciPy, OpenCV and scikit-image.
OTHER_NAMES = {
    "x": ("input", "inputs", "image", "src"),
    "window": (
        "kernel_size", "kernel_shape", "ksize", "pool_size", "filter_size", "size", "block_size",
        "window_size", "window_shape", "window_dimensions",
    ),
    "stride": ("strides", "window_strides", "step"),
    "dilation": ("dilations", "dilation_rate", "window_dilation"),
    "pad": ("padding", "pads", "auto_pad", "pad_width"),
    "ceil": ("ceil_mode",),
    "global_": ("global", "global_pool", "global_pooling"),
    "layout": ("data_format", "channel_axis", "axis", "axes"),
    "op": ("func", "pool_type", "pooling_type"),
    "p": ("norm_type",),
    "include_pad": ("count_include_pad",),
    "divisor": ("divisor_override",),
    "threads": ("num_threads", "workers"),
    "out": ("output", "dst"),
}  # fmt: skip
KEYWORD_FOR = {other: keyword for keyword, others in OTHER_NAMES.items() for other in others}

OTHER_VALUES = {
    "op": {
        "mean": "op='avg'",
        "average": "op='avg'",
        "maximum": "op='max'",
        "amax": "op='max'",
        "minimum": "op='min'",
        "amin": "op='min'",
        "sum": "op='avg' with divisor=1",
        "l2": "op='lp' with p=2 for the norm, or op='rms' for TFLite's L2 pool",
    },
    "pad": {"same_upper": "pad='same'"},
    "layout": {
        "channels_first": "one that starts with 'nc' or 'c', such as layout='nchw'",
        "channels_last": "one that ends with 'c', such as layout='nhwc'",
    },
}

COMPARING_OPS = ("max", "min", "unpool")
# For a type that nnpool lacks, by how its name starts: before those ops, and before a sum.
CONVERSIONS = {
    "uint32": (".astype(np.int64)", ".astype(np.float64)"),
    "uint64": (".astype(np.int64) if the values are below 2**63", ".astype(np.float64)"),
    "complex": ("np.abs(x) or x.real", "np.abs(x), or pool x.real and x.imag apart"),
    "datetime": (".view(np.int64)", ".view(np.int64).astype(np.float64)"),
    "timedelta": (".view(np.int64)", ".view(np.int64).astype(np.float64)"),
    "a structured": ("x[name] for one field", "x[name] for one field"),
    "void": (".view() of the type that it holds", ".view() of the type that it holds"),
}
# The integer types whose values do not all fit in float32.
WIDE_TYPES = ("s32", "s64")

# By the number of axes. PyTorch pools no tensor of one axis.
TORCH_LAYOUTS = {2: "cw", 4: "nchw", 5: "ncdhw"}


def for_keyword(name: str, taken: list[str]) -> str:
    """`taken` are the keywords of the function that has none called `name`."""
    if KEYWORD_FOR.get(name) in taken:
        return f"; nnpool calls it {KEYWORD_FOR[name]!r}"
    nearest = difflib.get_close_matches(name, taken, n=1, cutoff=0.8)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""


def for_value(keyword: str, value: object) -> str:
    name = getattr(value, "__name__", value)  # scikit-image and Dask take np.mean itself.
    if not isinstance(name, str):
        return ""
    if keyword == "op" and name in ("max", "min"):
        return f"; give op={name!r}"
    instead = OTHER_VALUES.get(keyword, {}).get(name.lower())
    return f"; give {instead}" if instead else ""


def for_type(type_name: str, op: str) -> str:
    known = (ways for start, ways in CONVERSIONS.items() if type_name.startswith(start))
    before_comparing, before_sum = next(known, [".astype(np.float64)"] * 2)
    return f"; convert it with {before_comparing if op in COMPARING_OPS else before_sum}"


def for_floats(dtype: str, reason: str) -> str:
    """Ends the library's reason, which names the conversion in its own terms."""
    bits = 32 if "f32" in reason and dtype not in WIDE_TYPES else 64
    return f", as with .astype(np.float{bits})"


def is_torch_tensor(x: object) -> bool:
    """Whoever has a tensor has imported PyTorch, so nnpool need not."""
    return isinstance(x, getattr(sys.modules.get("torch"), "Tensor", ()))


def warn_of_default_layout(x: object, layout: str) -> None:
    theirs = TORCH_LAYOUTS.get(len(layout))
    if theirs and is_torch_tensor(x):
        warnings.warn(
            f"layout: none was given, so this PyTorch tensor is read as {layout!r}; give "
            f"layout={theirs!r} to pool it as PyTorch does, or {layout!r} to keep this result",
            stacklevel=2,
        )
