"""Carries the sizes of a TFLite model's inputs through the usual layers of an image model."""

from contextlib import suppress

import numpy as np

from nnpool.report import tflite_schema as schema
from nnpool.report.layer import Dims, Shape
from nnpool.report.problem import Problem, Sizes
from nnpool.report.tflite_graph import Operator, Subgraph, Tensor

POOLS = {"MAX_POOL_2D": "max", "AVERAGE_POOL_2D": "avg", "L2_POOL_2D": "rms"}
CONVOLUTIONS = {
    "CONV_2D": schema.Conv2DOptions,
    "DEPTHWISE_CONV_2D": schema.DepthwiseConv2DOptions,
}
ELEMENTWISE = {
    *("ABS", "ADD", "CAST", "DEQUANTIZE", "DIV", "ELU", "GELU", "HARD_SWISH", "LEAKY_RELU"),
    *("LOGISTIC", "MAXIMUM", "MINIMUM", "MUL", "PRELU", "QUANTIZE", "RELU", "RELU6"),
    *("RELU_N1_TO_1", "SOFTMAX", "SUB", "TANH"),
}
PADDINGS = {schema.Padding.SAME: "same", schema.Padding.VALID: "valid"}


def set_shapes(graph: Subgraph, prefix: str, dims: Dims) -> None:
    """Leaves a size that does not follow from the inputs as `tensorINDEX:AXIS`."""
    unasked = Dims(dims.given)
    for tensor in graph.tensors:
        is_input = any(tensor is other for other in graph.inputs)
        label = tensor.name if is_input and tensor.name else f"tensor{tensor.index}"
        tensor.shape = declared_shape(tensor, prefix + label, dims if is_input else unasked)
    dims.asked |= {name: None for name in unasked.asked if dims.has(name)}
    for op in graph.operators:
        if op.outputs and not is_known(op.outputs[0].shape):
            with suppress(ValueError):  # The sizes do not fit this layer, so they stay unknown.
                fill(op.outputs[0], output_shape(op))


def declared_shape(tensor: Tensor, label: str, dims: Dims) -> Shape:
    shape = [
        size if size >= 0 else dims.size(f"{label}:{axis}" if axis else "batch")
        for axis, size in enumerate(tensor.signature)
    ]
    if shape[:1] == ["batch"]:  # Converters leave it open, and interpreters use the stored one.
        shape[0] = tensor.stored_shape[0]
    return tuple(shape)


def is_known(shape: Shape) -> bool:
    return all(isinstance(size, int) for size in shape)


def fill(tensor: Tensor, found: Sizes) -> None:
    pairs = zip(tensor.shape, found, strict=True)
    tensor.shape = tuple(new if isinstance(old, str) else old for old, new in pairs)


def output_shape(op: Operator) -> Sizes:
    """Right on the axes that can be symbolic. Empty if it is not known."""
    if not all(is_known(tensor.shape) for tensor in op.inputs):
        return ()
    shapes = [tuple(map(int, tensor.shape)) for tensor in op.inputs]
    if op.name in ELEMENTWISE:
        return np.broadcast_shapes(*shapes)
    if op.name in POOLS or op.name in CONVOLUTIONS:
        return tuple(windows(op, shapes[0]).explain().output_shape)
    if op.name in ("PAD", "PADV2", "MIRROR_PAD"):
        pads = np.reshape(op.inputs[1].integers(), (len(shapes[0]), 2))
        return tuple((pads.sum(axis=1) + shapes[0]).tolist())
    if op.name == "CONCATENATION":
        axis = op.options(schema.ConcatenationOptions).Axis()
        joined = list(shapes[0])
        joined[axis] = sum(shape[axis] for shape in shapes)
        return tuple(joined)
    return ()


def windows(op: Operator, shape: Sizes = ()) -> Problem:
    """The geometry of a pool, or of a convolution, whose output size follows the same rule."""
    options = op.options(CONVOLUTIONS.get(op.name, schema.Pool2DOptions))
    window: Sizes
    if op.name in POOLS:
        window, dilation = (options.FilterHeight(), options.FilterWidth()), None
    else:
        window = op.inputs[1].stored_shape[1:3]
        dilation = options.DilationHFactor(), options.DilationWFactor()
    return Problem(
        POOLS.get(op.name, "max"),
        shape,
        window=window,
        stride=(options.StrideH(), options.StrideW()),
        dilation=dilation,
        pad=PADDINGS[options.Padding()],
    )
