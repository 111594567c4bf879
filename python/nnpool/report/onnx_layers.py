"""The pooling layers of an ONNX model."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from nnpool.report import onnx_graph, onnx_shapes
from nnpool.report.layer import (
    Dims,
    FileError,
    Layer,
    Model,
    NotAnalysedError,
    Shape,
    decoded,
    mean_is_channels_first,
    mean_may_pool,
    still_missing,
    symbols,
)
from nnpool.report.onnx_graph import MICROSOFT, Scope, attributes, domain, input_of
from nnpool.report.problem import INTEGERS, Problem, Quant

OPS = {
    ("", "AveragePool"): "avg",
    ("", "GlobalAveragePool"): "avg",
    ("", "GlobalLpPool"): "lp",
    ("", "GlobalMaxPool"): "max",
    ("", "LpPool"): "lp",
    ("", "MaxPool"): "max",
    ("", "MaxUnpool"): "unpool",
    ("", "ReduceMean"): "avg",
    (MICROSOFT, "NhwcMaxPool"): "max",
    (MICROSOFT, "QLinearAveragePool"): "avg",
    (MICROSOFT, "QLinearGlobalAveragePool"): "avg",
    (MICROSOFT, "QLinearReduceMean"): "avg",
}
DTYPES = {
    "FLOAT": "f32",
    "FLOAT16": "f16",
    "BFLOAT16": "bf16",
    "DOUBLE": "f64",
    "INT8": "s8",
    "UINT8": "u8",
    "INT16": "s16",
    "UINT16": "u16",
}
AUTO_PADS = {"VALID": "valid", "SAME_UPPER": "same", "SAME_LOWER": "same-lower"}
DAMAGE = (
    DecodeError,
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
    AttributeError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


def read(content: bytes, folder: Path, dims: Dims) -> Model:
    try:
        model = onnx_graph.load(content, folder)
        types, inputs = onnx_shapes.infer(model, dims)
        # Sizes within the model are asked for only once those of its inputs are known.
        inner_dims = Dims({}) if symbols(inputs) else dims
        layers = list(walk(model.graph, "", iter(types), None, inner_dims))
        layers += left_in_functions(model)
    except DAMAGE as error:
        raise FileError(f"truncated, damaged or not an ONNX model ({error})") from error
    return Model("onnx", layers, still_missing(layers, inputs))


def walk(
    graph: onnx.GraphProto,
    path: str,
    types: Iterator[onnx_shapes.Types],
    outer: Scope | None,
    dims: Dims,
) -> Iterator[Layer]:
    scope = Scope(graph, next(types), outer)
    for index, node in enumerate(graph.node):
        if is_pooling(node, scope):
            yield read_layer(node, path, index, scope, dims)
        for name, inner in onnx_graph.subgraphs(node):
            yield from walk(inner, f"{path}/{index}.{name}".lstrip("/"), types, scope, dims)


def left_in_functions(model: onnx.ModelProto) -> Iterator[Layer]:
    reason = "in a function that cannot be inlined, as it imports another operator set"
    for function in model.functions:
        for index, node in enumerate(function.node):
            if is_named_pool(node):
                names = decoded(node.name), decoded(node.op_type)
                yield Layer(decoded(function.name), index, *names, None, None, None, reason=reason)


def is_named_pool(node: onnx.NodeProto) -> bool:
    return "pool" in decoded(node.op_type).lower()


def is_pooling(node: onnx.NodeProto, scope: Scope) -> bool:
    if is_named_pool(node):
        return True
    return (domain(node), node.op_type) in OPS and mean_may_pool(*axes_and_rank(node, scope))


def axes_and_rank(mean: onnx.NodeProto, scope: Scope) -> tuple[list[int] | None, int]:
    axes = attributes(mean).get("axes", [])
    if mean.op_type == "ReduceMean" and input_of(mean, 1):
        constant = scope.constant(mean.input[1])
        axes = None if constant is None else constant.ravel().tolist()
    shape = shape_of(mean.input[0], scope, Dims({}))
    return axes, 4 if shape is None else len(shape)


def dtype_of(name: str, scope: Scope) -> str | None:
    code = scope.types.get(name, onnx.TypeProto()).tensor_type.elem_type
    spelling = onnx.TensorProto.DataType.Name(code)
    return DTYPES.get(spelling, spelling.lower()) if code else None


def shape_of(name: str, scope: Scope, dims: Dims, rank: int = 0) -> Shape | None:
    tensor = scope.types.get(name, onnx.TypeProto()).tensor_type
    sizes = list(tensor.shape.dim) or [onnx.TensorShapeProto.Dimension()] * rank
    if not sizes:
        return None
    return tuple(
        dim.dim_value if onnx_shapes.is_known(dim) else dims.size(f"{decoded(name)}:{axis}")
        for axis, dim in enumerate(sizes)
    )


def read_layer(node: onnx.NodeProto, path: str, index: int, scope: Scope, dims: Dims) -> Layer:
    given = attributes(node)
    source, result = input_of(node, 0), next(iter(node.output), "")
    rank = len(given["kernel_shape"]) + 2 if "kernel_shape" in given else 0
    layer = Layer(
        graph=path,
        node=index,
        name=decoded(node.name or result),
        operator=f"{domain(node)}.{decoded(node.op_type)}".lstrip("."),
        dtype=dtype_of(source, scope),
        input_shape=shape_of(source, scope, dims, rank),
        declared_output=shape_of(result, scope, Dims({})),
        attributes=given,
        input_tensor=decoded(source),
        output_tensor=decoded(result),
    )
    if op := OPS.get((domain(node), node.op_type)):
        try:
            layer.problem = quantise(read_problem(op, node, layer, scope), node, layer, scope)
        except NotAnalysedError as error:
            layer.reason = str(error)
    elif not domain(node):
        layer.reason = "nnpool has no such operator"
    return layer


def read_problem(op: str, node: onnx.NodeProto, layer: Layer, scope: Scope) -> Problem:
    given = attributes(node)
    if node.op_type.endswith("ReduceMean"):
        layer.keeps_axes = bool(given.get("keepdims", 1))
        channels_first = mean_is_channels_first(*axes_and_rank(node, scope))
        return Problem(op, channels_first=channels_first, global_=True)
    problem = Problem(
        op,
        channels_first=not onnx_shapes.is_channels_last(node),
        p=given.get("p", 2) if op == "lp" else None,
    )
    if "Global" in node.op_type:
        return replace(problem, global_=True)
    problem = with_windows(problem, given)
    if input_of(node, 2) and op == "unpool":
        output_shape = scope.constant(node.input[2])
        if output_shape is None:
            raise NotAnalysedError("its output_shape is not a constant in the file")
        return replace(problem, output_size=tuple(output_shape.ravel().tolist()[2:]))
    if any(node.output[1:]):
        if given.get("storage_order"):
            layer.notes.append("its indices are column-major, and nnpool's are row-major")
        return replace(problem, return_indices=True)
    return problem


def with_windows(problem: Problem, given: dict[str, Any]) -> Problem:
    window = tuple(given.get("kernel_shape", ()))
    axes = len(window)
    stride, dilation = (tuple(given.get(name, [1] * axes)) for name in ("strides", "dilations"))
    pads = given.get("pads", [0] * 2 * axes)
    if not axes or {len(stride), len(dilation), len(pads) / 2} != {axes}:
        raise NotAnalysedError("kernel_shape, strides, dilations and pads do not fit each other")
    auto_pad = given.get("auto_pad") or "NOTSET"
    if auto_pad != "NOTSET" and auto_pad not in AUTO_PADS:
        raise NotAnalysedError(f"auto_pad is {auto_pad}")
    return replace(
        problem,
        window=window,
        stride=stride,
        dilation=dilation if set(dilation) != {1} else None,
        pad=AUTO_PADS.get(auto_pad) or tuple(zip(pads[:axes], pads[axes:], strict=True)),
        ceil=bool(given.get("ceil_mode")),
        divisor="padded" if given.get("count_include_pad") else "inside",
    )


def quant_of(node: onnx.NodeProto, first: int, scope: Scope) -> Quant | None:
    """The scale at input `first` and the zero point after it, if each is one constant."""
    scale, zero_name = scope.constant(input_of(node, first)), input_of(node, first + 1)
    zero = scope.constant(zero_name)
    if scale is None or scale.size != 1 or (zero_name and (zero is None or zero.size != 1)):
        return None
    return float(scale.item()), 0 if zero is None else int(zero.item())


def read_qdq(node: onnx.NodeProto, layer: Layer, scope: Scope) -> None:
    """Makes a layer between DequantizeLinear and QuantizeLinear an integer one."""
    before = scope.producer(node.input[0], "DequantizeLinear")
    readers = scope.readers[node.output[0]]
    if not before or not readers or any(n.op_type != "QuantizeLinear" for n in readers):
        return
    layer.quantised_input = decoded(before.input[0])
    layer.quantised_output = decoded(readers[0].output[0])
    dtype = dtype_of(before.input[0], scope)
    input_quant = quant_of(before, 1, scope)
    outputs = {(dtype_of(n.output[0], scope), quant_of(n, 1, scope)) for n in readers}
    output_dtype, output_quant = outputs.pop()
    if input_quant and output_quant and not outputs and dtype == output_dtype in INTEGERS:
        layer.dtype, layer.input_quant, layer.output_quant = dtype, input_quant, output_quant
        layer.operator += " (QDQ)"
    else:
        layer.notes.append("taken as float: its QDQ pair lacks one integer type and plain scales")


def quantise(problem: Problem, node: onnx.NodeProto, layer: Layer, scope: Scope) -> Problem:
    if node.op_type.startswith("QLinear"):
        layer.input_quant, layer.output_quant = quant_of(node, 1, scope), quant_of(node, 3, scope)
        if not layer.input_quant or not layer.output_quant:
            raise NotAnalysedError("its scales and zero points are not constants in the file")
    elif problem.op in ("max", "avg"):
        read_qdq(node, layer, scope)
    if not layer.input_quant:
        return problem
    problem = replace(problem, input_quant=layer.input_quant, output_quant=layer.output_quant)
    if problem.op == "avg" and (layer.dtype not in ("s8", "u8") or "ReduceMean" in node.op_type):
        layer.notes.append("no dialect has ONNX Runtime's rounding of it, so shares are estimates")
        return problem
    divisor = "window" if problem.divisor == "padded" else "inside"
    return replace(problem, dialect="onnxruntime", divisor=divisor)
