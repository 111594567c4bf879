"""Reductions over the spatial axes are global pooling."""

import pytest
from report_models import node, onnx_model, operator, tensor, tflite_model

SHAPES = [
    ([2, 3, 4, 5], [2, 3], "nchw", [2, 3]),
    ([2, 3, 4, 5], [1, 2], "nhwc", [2, 5]),
    ([2, 3, 4], [-1], "ncw", [2, 3]),
    ([2, 3, 4], [1], "nwc", [2, 4]),
]


@pytest.mark.parametrize(("shape", "axes", "layout", "output"), SHAPES)
@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("ReduceMean", "--op avg --global --threads"),
        ("ReduceSum", "--op avg --global --divisor 1 "),
        ("ReduceMax", "--op max --global"),
        ("ReduceMin", "--op min --global"),
        ("ReduceL1", "--op lp --p 1 --global"),
        ("ReduceL2", "--op lp --p 2 --global"),
    ],
)
def test_onnx(report, shape, axes, layout, output, name, flags):
    reduction = node(name, ["x", "axes"], ["y"], keepdims=0)
    layer = report.layer(onnx_model([reduction], shape, constants={"axes": axes}))
    assert (layer["layout"], layer["output_shape"]) == (layout, output)
    assert flags in layer["command"]
    assert bool(layer["changes"]) == (layer["op"] == "lp")


@pytest.mark.parametrize(("shape", "axes", "layout", "output"), SHAPES)
@pytest.mark.parametrize(("dtype", "quant"), [("FLOAT32", None), ("INT8", (0.5, 3))])
@pytest.mark.parametrize(
    ("name", "op"), [("MEAN", "avg"), ("SUM", "avg"), ("REDUCE_MAX", "max"), ("REDUCE_MIN", "min")]
)
def test_tflite(report, shape, axes, layout, output, dtype, quant, name, op):
    tensors = [tensor(shape, dtype, quant), tensor([len(axes)], "INT32", data=axes)]
    tensors.append(tensor(output, dtype, quant))
    layer = report.layer(tflite_model((tensors, [operator(name, [0, 1], [2])])))
    assert (layer["op"], layer["layout"], layer["output_shape"]) == (op, layout, output)
    assert ("--divisor 1 " in layer["command"]) == (name == "SUM")


def test_an_onnx_layer_norm_or_softmax_is_not_pooling(report):
    nodes = [
        node("ReduceMean", ["x", "last"], ["mean"]),
        node("Sub", ["x", "mean"], ["centred"]),
        node("Mul", ["centred", "centred"], ["squares"]),
        node("ReduceMean", ["squares", "last"], ["variance"]),
        node("ReduceSum", ["centred", "last"], ["total"]),
        node("Div", ["centred", "total"], ["shares"]),
        node("ReduceMax", ["shares", "last"], ["y"]),
    ]
    assert report.layer(onnx_model(nodes, [1, 6, 8], constants={"last": [-1]}))["name"] == "y"


def test_a_tflite_layer_norm_is_not_pooling(report):
    tensors = [tensor([1, 6, 8]), tensor([1], "INT32", data=[2])]
    tensors += [tensor([1, 6, 1]), tensor([1, 6, 8]), tensor([1, 6, 1])]
    operators = [
        operator("MEAN", [0, 1], [2]),
        operator("SQUARED_DIFFERENCE", [0, 2], [3]),
        operator("MEAN", [3, 1], [4]),
    ]
    assert report.layers(tflite_model((tensors, operators))) == []
