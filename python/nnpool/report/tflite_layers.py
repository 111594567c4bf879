"""The pooling layers of a TFLite model."""

import struct
from dataclasses import replace
from pathlib import Path

import tflite

from nnpool.report.layer import (
    Dims,
    FileError,
    Layer,
    Model,
    NotAnalysedError,
    mean_is_channels_first,
    mean_may_pool,
    still_missing,
)
from nnpool.report.problem import INTEGERS, Problem
from nnpool.report.tflite_graph import Operator, unpack
from nnpool.report.tflite_shapes import POOLS, set_shapes, windows

ACTIVATIONS = {
    tflite.ActivationFunctionType.NONE: "none",
    tflite.ActivationFunctionType.RELU: "relu",
    tflite.ActivationFunctionType.RELU_N1_TO_1: "relu1",
    tflite.ActivationFunctionType.RELU6: "relu6",
}
DAMAGE = (struct.error, LookupError, OverflowError, TypeError, ValueError)


def read(content: bytes, folder: Path, dims: Dims) -> Model:
    layers = []
    try:
        graphs = unpack(content)
        for number, graph in enumerate(graphs):
            path = f"subgraph{number}" if number else ""
            set_shapes(graph, path and f"{path}/", dims)
            found = enumerate(graph.operators)
            layers += [read_layer(op, path, index) for index, op in found if is_pooling(op)]
        inputs = [tensor.shape for tensor in graphs[0].inputs]
    except DAMAGE as error:
        raise FileError("a truncated or damaged TFLite model") from error
    return Model("tflite", layers, still_missing(layers, inputs))


def is_pooling(op: Operator) -> bool:
    if op.custom:
        return "pool" in op.name.lower()
    if op.name == "MEAN":
        return mean_may_pool(*axes_and_rank(op))
    return op.name in POOLS or op.name.endswith("REDUCE_WINDOW")


def axes_and_rank(mean: Operator) -> tuple[list[int] | None, int]:
    source, axes = mean.inputs[:2]
    return axes.integers() or None, len(source.shape)


def read_layer(op: Operator, path: str, index: int) -> Layer:
    source, result = op.inputs[0], op.outputs[0]
    layer = Layer(path, index, result.name, op.name, source.dtype, source.shape, result.shape)
    layer.input_tensor, layer.output_tensor = source.index, result.index
    if op.custom:
        return layer
    try:
        if op.name != "MEAN" and op.name not in POOLS:
            raise NotAnalysedError("it reduces its windows with a subgraph")
        if source.dtype != result.dtype:
            raise NotAnalysedError(f"its output is {result.dtype}, unlike its input")
        if source.dtype in INTEGERS and source.quants and result.quants:
            if len({*source.quants}) > 1 or len({*result.quants}) > 1:
                raise NotAnalysedError("it is quantised per channel")
            layer.input_quant, layer.output_quant = source.quants[0], result.quants[0]
        layer.problem = read_mean(op, layer) if op.name == "MEAN" else read_pool(op, layer)
    except NotAnalysedError as error:
        layer.reason = str(error)
    return layer


def read_pool(op: Operator, layer: Layer) -> Problem:
    problem = windows(op)
    code = op.options(tflite.Pool2DOptions).FusedActivationFunction()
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


def read_mean(op: Operator, layer: Layer) -> Problem:
    channels_first = mean_is_channels_first(*axes_and_rank(op))
    layer.keeps_axes = bool(op.table and op.options(tflite.ReducerOptions).KeepDims())
    layer.attributes = {"axes": op.inputs[1].integers(), "keep_dims": layer.keeps_axes}
    optimised = layer.keeps_axes and not channels_first and len(op.inputs[0].shape) == 4
    if layer.dtype in ("s8", "u8"):
        layer.notes.append("these are the builtin kernels; the XNNPACK delegate rounds otherwise")
    return Problem(
        "avg",
        channels_first=channels_first,
        global_=True,
        input_quant=layer.input_quant,
        output_quant=layer.output_quant,
        dialect="tflite-mean-keepdims" if optimised else "tflite-mean",
    )
