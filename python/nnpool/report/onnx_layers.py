"""The pooling layers of an ONNX model."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

from nnpool.report import onnx_graph, onnx_shapes, reductions
from nnpool.report.layer import (
    ZEROS_CAN_WIN,
    Dims,
    FileError,
    Layer,
    Model,
    NotAnalysedError,
    compiled_layer,
    decoded,
    still_missing,
    symbols,
)
from nnpool.report.onnx_graph import MICROSOFT, Scope, attributes, domain, input_of
from nnpool.report.onnx_neighbours import follows_zero_pad, normalises
from nnpool.report.onnx_quantisation import quantise
from nnpool.report.onnx_tensors import dtype_of, shape_of, stored_shape_of
from nnpool.report.problem import Problem

OPS = {
    ("", "AveragePool"): "avg",
    ("", "GlobalAveragePool"): "avg",
    ("", "GlobalLpPool"): "lp",
    ("", "GlobalMaxPool"): "max",
    ("", "LpPool"): "lp",
    ("", "MaxPool"): "max",
    ("", "MaxUnpool"): "unpool",
    (MICROSOFT, "NhwcMaxPool"): "max",
    (MICROSOFT, "QLinearAveragePool"): "avg",
    (MICROSOFT, "QLinearGlobalAveragePool"): "avg",
}
REDUCTIONS = {
    ("", "ReduceL1"): reductions.L1_NORM,
    ("", "ReduceL2"): reductions.L2_NORM,
    ("", "ReduceMax"): reductions.MAX,
    ("", "ReduceMean"): reductions.MEAN,
    ("", "ReduceMin"): reductions.MIN,
    ("", "ReduceSum"): reductions.SUM,
    (MICROSOFT, "QLinearReduceMean"): reductions.MEAN,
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
        if kind_of(node) == (MICROSOFT, "EPContext"):
            compiler = "for one of ONNX Runtime's execution providers"
            yield compiled_layer(path, index, decoded(node.name), operator_name(node), compiler)
        elif is_pooling(node, scope):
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


def kind_of(node: onnx.NodeProto) -> tuple[str, str]:
    return domain(node), decoded(node.op_type)


def operator_name(node: onnx.NodeProto) -> str:
    return ".".join(kind_of(node)).lstrip(".")


def is_pooling(node: onnx.NodeProto, scope: Scope) -> bool:
    if kind_of(node) not in REDUCTIONS:
        return is_named_pool(node)
    try:
        axes = axes_of(node, scope)
    except NotAnalysedError:  # Reading the layer gives the reason.
        axes = None
    return reductions.may_pool(axes, rank_of(node, scope), normalises(node, scope))


def axes_of(reduction: onnx.NodeProto, scope: Scope) -> list[int] | None:
    if domain(reduction) or not input_of(reduction, 1):
        return list(attributes(reduction).get("axes", []))
    constant = scope.constant(reduction.input[1])
    return None if constant is None else list(constant.ravel().tolist())


def rank_of(reduction: onnx.NodeProto, scope: Scope) -> int:
    shape = shape_of(reduction.input[0], scope, Dims({}))
    return 4 if shape is None else len(shape)


def read_layer(node: onnx.NodeProto, path: str, index: int, scope: Scope, dims: Dims) -> Layer:
    given = attributes(node)
    source, result = input_of(node, 0), next(iter(node.output), "")
    rank = len(given["kernel_shape"]) + 2 if "kernel_shape" in given else 0
    layer = Layer(
        graph=path,
        node=index,
        name=decoded(node.name or result),
        operator=operator_name(node),
        dtype=dtype_of(source, scope),
        input_shape=shape_of(source, scope, dims, rank),
        declared_output=shape_of(result, scope, Dims({})),
        attributes=given,
        input_tensor=decoded(source),
        output_tensor=decoded(result),
        stored_output=stored_shape_of(result, scope),
    )
    if kind_of(node) in OPS or kind_of(node) in REDUCTIONS:
        try:
            layer.problem = quantise(read_problem(node, layer, scope), node, layer, scope)
            if layer.problem.op == "max" and follows_zero_pad(node, scope):
                layer.notes.append(ZEROS_CAN_WIN)
        except NotAnalysedError as error:
            layer.reason = str(error)
    elif not domain(node):
        layer.reason = "nnpool has no such operator"
    return layer


def read_problem(node: onnx.NodeProto, layer: Layer, scope: Scope) -> Problem:
    given = attributes(node)
    if reduction := REDUCTIONS.get(kind_of(node)):
        layer.keeps_axes = bool(given.get("keepdims", 1))
        return reductions.over_axes(reduction, axes_of(node, scope), rank_of(node, scope))
    op = OPS[kind_of(node)]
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
