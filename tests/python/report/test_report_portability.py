import numpy as np
import pytest
from report_models import node, onnx_layer, onnx_model, pool, tflite_layer, tflite_mean

THREE = {"kernel_shape": [3, 3], "strides": [2, 2]}
TWO = {"kernel_shape": [2, 2], "strides": [2, 2]}


def changes(layer):
    return {(change["runtime"], change["kind"]): change for change in layer["changes"]}


@pytest.mark.parametrize(
    ("operator", "size", "attributes", "expected"),
    [
        ("MaxPool", 8, TWO, {}),
        ("MaxPool", 7, {**THREE, "pads": [1] * 4}, {}),
        ("MaxPool", 8, {**THREE, "pads": [0, 0, 1, 1]}, {}),
        ("MaxPool", 8, {**THREE, "ceil_mode": 1}, {}),
        ("MaxPool", 8, {**THREE, "pads": [1] * 4}, {"tflite": "padding"}),
        ("MaxPool", 8, {**TWO, "pads": [1] * 4}, {"tflite": "output_size"}),
        (
            "MaxPool",
            8,
            {"kernel_shape": [2, 2], "auto_pad": "SAME_UPPER"},
            {"torch": "output_size"},
        ),
        (
            "MaxPool",
            5,
            {**TWO, "pads": [1] * 4, "ceil_mode": 1},
            {"tflite": "padding", "acl": "output_size", "mindspore": "output_size"},
        ),
        (
            "MaxPool",
            7,
            {**THREE, "dilations": [2, 2], "auto_pad": "SAME_UPPER"},
            dict.fromkeys(["tflite", "acl", "mindspore"], "unsupported")
            | {"onnxruntime": "output_size", "torch": "output_size"},
        ),
        (
            "AveragePool",
            8,
            {**THREE, "ceil_mode": 1, "count_include_pad": 1},
            {"onednn": "divisor"},
        ),
        (
            "LpPool",
            8,
            TWO,
            {"tflite": "divisor", "acl": "divisor"}
            | dict.fromkeys(["onednn", "mindspore"], "unsupported"),
        ),
    ],
)
def test_geometry(report, operator, size, attributes, expected):
    layer = report.layer(onnx_layer(operator, [1, 2, size, size], **attributes))
    assert set(changes(layer)) == set(expected.items())


def test_the_other_output_size_is_given(report):
    model = onnx_layer("MaxPool", [1, 2, 5, 5], pads=[1] * 4, ceil_mode=1, **TWO)
    assert changes(report.layer(model))["acl", "output_size"]["output_shape"] == [1, 2, 4, 4]
    assert "acl, mindspore: output size: 4x4 in place of 3x3" in report.text(model)


def test_onnxruntime_sizes_dilated_same_pads_with_ceil(report):
    attributes = {"auto_pad": "SAME_LOWER", "ceil_mode": 1, "dilations": [2, 1], **THREE}
    layer = report.layer(onnx_layer("MaxPool", [1, 2, 8, 8], **attributes | {"strides": [3, 3]}))
    assert layer["output_shape"] == [1, 2, 3, 3]
    assert ("onnxruntime", "output_size") not in changes(layer)
    assert ("onnxruntime", "padding") in changes(layer)


def test_counted_pads_change_the_border(report):
    attributes = {"kernel_shape": [3, 3], "pads": [1] * 4, "count_include_pad": 1}
    found = changes(report.layer(onnx_layer("AveragePool", [1, 2, 5, 5], **attributes)))
    assert set(found) == {("tflite", "divisor"), ("mindspore", "divisor")}
    assert found["tflite", "divisor"]["share"] == 16 / 25


def int8_average(taps):
    op = pool("AVERAGE_POOL_2D", window=(taps, taps), stride=(taps, taps))
    return tflite_layer(op, [1, 12, 12, 16], [1, 12 // taps, 12 // taps, 16], "INT8", (0.0235, -3))


@pytest.mark.parametrize("taps", [2, 4])
def test_half_of_the_ties_round_differently(report, taps):
    found = changes(report.layer(int8_average(taps)))
    assert len(found) == 7
    assert ("cmsis-nn", "rounding") not in found
    for (_, kind), change in found.items():
        assert (kind, change["largest_difference"]) == ("rounding", 1)
        assert change["share"] == pytest.approx(0.5 / taps**2, rel=0.1)


def test_an_odd_divisor_has_no_ties(report):
    assert report.layer(int8_average(3))["changes"] == []


def test_mean_rounds_twice(report):
    found = changes(report.layer(tflite_mean([1, 3, 3, 32], [1, 2], False)))
    assert found["cmsis-nn", "rounding"]["share"] == pytest.approx(1 / 9, rel=0.1)


def test_requantising(report):
    constants = {"s": np.float32(0.5), "z": np.int8(0), "s2": np.float32(0.3)}
    inputs = ["x", "s", "z", "s2", "z"]
    layer = node("QLinearAveragePool", inputs, ["y"], domain="com.microsoft", **TWO)
    found = changes(report.layer(onnx_model([layer], [1, 4, 8, 8], "int8", constants)))
    assert "cannot change the scale" in found["tflite", "unsupported"]["detail"]
    assert found["mindspore", "rounding"]["share"] > 0.2
    assert not any(runtime == "onnxruntime" for runtime, _ in found)
