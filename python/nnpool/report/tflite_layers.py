"""The pooling layers of a TFLite model."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nnpool.report import reductions
from nnpool.report import tflite_schema as schema
from nnpool.report.layer import (
    ZEROS_CAN_WIN,
    Dims,
    FileError,
    Layer,
    Model,
    NotAnalysedError,
    compiled_layer,
    still_missing,
)
from nnpool.report.problem import INTEGERS, Problem
from nnpool.report.tflite_graph import Operator, Subgraph, unpack
from nnpool.report.tflite_neighbours import follows_zero_pad, normalises
from nnpool.report.tflite_shapes import POOLS, set_shapes, windows

ACTIVATIONS = {
    schema.ActivationFunctionType.NONE: "none",
    schema.ActivationFunctionType.RELU: "relu",
    schema.ActivationFunctionType.RELU_N1_TO_1: "relu1",
    schema.ActivationFunctionType.RELU6: "relu6",
}
REDUCTIONS = {
    "MEAN": reductions.MEAN,
    "REDUCE_MAX": reductions.MAX,
    "REDUCE_MIN": reductions.MIN,
    "SUM": reductions.SUM,
}
# By how the name of the custom operator starts.
COMPILERS = {
    "ethos-u": "by Vela for an Arm Ethos-U",
    "edgetpu-custom-op": "for an Edge TPU",
}
DAMAGE = (struct.error, LookupError, OverflowError, TypeError, ValueError)


def read(content: bytes, folder: Path, dims: Dims) -> Model:
    layers: list[Layer] = []
    try:
        graphs = unpack(content)
        for number, graph in enumerate(graphs):
            path = f"subgraph{number}" if number else ""
            set_shapes(graph, path and f"{path}/", dims)
            layers += layers_in(graph, path)
        inputs = [tensor.shape for tensor in graphs[0].inputs]
    except DAMAGE as error:
        raise FileError("a truncated or damaged TFLite model") from error
    return Model("tflite", layers, still_missing(layers, inputs))


def layers_in(graph: Subgraph, path: str) -> Iterator[Layer]:
    for index, op in enumerate(graph.operators):
        if compiler := compiler_of(op):
            name = op.outputs[0].name if op.outputs else ""
            yield compiled_layer(path, index, name, op.name, compiler)
        elif is_pooling(op):
            yield read_layer(op, path, index)


def compiler_of(op: Operator) -> str | None:
    return next((text for start, text in COMPILERS.items() if op.name.startswith(start)), None)


def is_pooling(op: Operator) -> bool:
    if op.custom:
        return "pool" in op.name.lower()
    if op.name in REDUCTIONS:
        return reductions.may_pool(*axes_and_rank(op), normalises(op))
    return op.name in POOLS or op.name.endswith("REDUCE_WINDOW")


def axes_and_rank(reduction: Operator) -> tuple[list[int] | None, int]:
    source, axes = reduction.inputs[:2]
    return axes.integers() or None, len(source.shape)


def read_layer(op: Operator, path: str, index: int) -> Layer:
    source, result = op.inputs[0], op.outputs[0]
    layer = Layer(path, index, result.name, op.name, source.dtype, source.shape, result.shape)
    layer.input_tensor, layer.output_tensor = source.index, result.index
    layer.stored_output = tuple(size if size >= 0 else "?" for size in result.signature)
    if op.custom:
        return layer
    try:
        if op.name not in REDUCTIONS and op.name not in POOLS:
            raise NotAnalysedError("it reduces its windows with a subgraph")
        if source.dtype != result.dtype:
            raise NotAnalysedError(f"its output is {result.dtype}, unlike its input")
        if source.dtype in INTEGERS and source.quants and result.quants:
            if len({*source.quants}) > 1 or len({*result.quants}) > 1:
                raise NotAnalysedError("it is quantised per channel")
            layer.input_quant, layer.output_quant = source.quants[0], result.quants[0]
        layer.problem = read_pool(op, layer) if op.name in POOLS else read_reduction(op, layer)
        if layer.problem.op == "max" and follows_zero_pad(op):
            layer.notes.append(ZEROS_CAN_WIN)
    except NotAnalysedError as error:
        layer.reason = str(error)
    return layer


def read_pool(op: Operator, layer: Layer) -> Problem:
    problem = windows(op)
    code = op.options(schema.Pool2DOptions).FusedActivationFunction()
    if code not in ACTIVATIONS:
        raise NotAnalysedError(f"nnpool lacks its fused activation, number {code}")
    layer.attributes = {
        "window": problem.window,
        "stride": problem.stride,
        "padding": problem.pad,
        "activation": ACTIVATIONS[code],
    }
    if layer.input_quant != layer.output_quant:
        layer.notes.append("TFLite pools stored values, and ignores the input's quantisation")
    return replace(
        problem, activation=ACTIVATIONS[code], input_quant=layer.output_quant, dialect="tflite"
    )


def read_reduction(op: Operator, layer: Layer) -> Problem:
    problem = reductions.over_axes(REDUCTIONS[op.name], *axes_and_rank(op))
    problem = replace(problem, input_quant=layer.input_quant, output_quant=layer.output_quant)
    layer.keeps_axes = bool(op.table and op.options(schema.ReducerOptions).KeepDims())
    layer.attributes = {"axes": op.inputs[1].integers(), "keep_dims": layer.keeps_axes}
    if op.name != "MEAN":
        return problem
    optimised = layer.keeps_axes and not problem.channels_first and len(op.inputs[0].shape) == 4
    builtin = "tflite-mean-keepdims" if optimised else "tflite-mean"
    if layer.dtype not in ("s8", "u8"):
        return replace(problem, dialect=builtin)
    layer.builtin_dialect = builtin
    layer.notes.append(
        f"taken as on LiteRT's default XNNPACK delegate; without it the dialect is {builtin}"
    )
    return replace(problem, dialect="tflite-xnnpack")
