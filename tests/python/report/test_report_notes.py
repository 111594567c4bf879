"""What the report remarks on, beside the changes on other runtimes."""

import numpy as np
import onnx
import pytest
from report_models import (
    node,
    onnx_layer,
    onnx_model,
    operator,
    pool,
    tensor,
    tflite_layer,
    tflite_model,
    value,
)

HALVE = {"kernel_shape": [2, 2], "strides": [2, 2]}
BORDER = [0, 0, 1, 1, 0, 0, 1, 1]


def warns_of_zeros(layer):
    return any("zeros, which can win" in note for note in layer["notes"])


@pytest.mark.parametrize(
    ("pads", "filler", "mode", "pooling", "expected"),
    [
        (BORDER, None, "constant", "MaxPool", True),
        (BORDER, 0, "constant", "MaxPool", True),
        (BORDER, -np.inf, "constant", "MaxPool", False),
        (BORDER, None, "edge", "MaxPool", False),
        (BORDER, None, "constant", "AveragePool", False),
        ([0] * 8, None, "constant", "MaxPool", False),
    ],
)
def test_onnx_pad_before_a_max(report, pads, filler, mode, pooling, expected):
    constants = {"pads": pads} | ({} if filler is None else {"filler": np.float32(filler)})
    nodes = [
        node("Pad", ["x", *constants], ["padded"], mode=mode),
        node("Transpose", ["padded"], ["turned"], perm=[0, 1, 3, 2]),
        node(pooling, ["turned"], ["y"], **HALVE),
    ]
    layer = report.layer(onnx_model(nodes, [1, 2, 4, 4], constants=constants))
    assert warns_of_zeros(layer) == expected


@pytest.mark.parametrize(("filler", "expected"), [(0.0, True), (-1e30, False)])
def test_onnx_pad_with_attributes(report, filler, expected):
    nodes = [
        node("Pad", ["x"], ["padded"], pads=BORDER, value=filler),
        node("MaxPool", ["padded"], ["y"], **HALVE),
    ]
    assert warns_of_zeros(report.layer(onnx_model(nodes, [1, 2, 4, 4], opset=10))) == expected


@pytest.mark.parametrize(("filler", "expected"), [(None, True), (0, True), (-np.inf, False)])
def test_tflite_pad_before_a_max(report, filler, expected):
    tensors = [tensor([1, 4, 4, 1]), tensor([1, 6, 6, 1]), tensor([1, 3, 3, 1])]
    tensors.append(tensor([4, 2], "INT32", data=[0, 0, 1, 1, 1, 1, 0, 0]))
    pad = operator("PAD", [0, 3], [1])
    if filler is not None:
        tensors.append(tensor([1], data=np.float32([filler]).view(np.int32)))
        pad = operator("PADV2", [0, 3, 4], [1])
    layer = report.layer(tflite_model((tensors, [pad, pool("MAX_POOL_2D", 1)])))
    assert warns_of_zeros(layer) == expected


@pytest.mark.parametrize(("size", "notes"), [(2, 1), (1, 0), ("open", 0)])
def test_onnx_declares_another_output(report, size, notes):
    attributes = {"kernel_shape": [3, 3], "strides": [3, 3], "pads": [1] * 4, "ceil_mode": 1}
    model = onnx.load_from_string(onnx_layer("MaxPool", [1, 1, 2, 2], **attributes))
    model.graph.output[0].CopyFrom(value("y", [1, 1, size, size]))
    layer = report.layer(model.SerializeToString())
    assert layer["output_shape"] == [1, 1, 1, 1]
    note = "the file disagrees: it declares an output of 1x1x2x2, and the attributes give 1x1x1x1"
    assert layer["notes"] == [note] * notes


def test_tflite_declares_another_output(report):
    layer = report.layer(tflite_layer(pool("MAX_POOL_2D"), [1, 5, 5, 1], [1, 3, 3, 1]))
    assert "declares an output of 1x3x3x1, and the attributes give 1x2x2x1" in layer["notes"][0]


def test_valid_with_ceil(report):
    attributes = {**HALVE, "auto_pad": "VALID", "ceil_mode": 1}
    (note,) = report.layer(onnx_layer("MaxPool", [1, 1, 5, 5], **attributes))["notes"]
    assert note.endswith("ONNX's reference gives 2x2, and ONNX Runtime 3x3")
    assert report.layer(onnx_layer("MaxPool", [1, 1, 4, 4], **attributes))["notes"] == []
