import pytest
from report_models import operator, pool, tensor, tflite_layer, tflite_mean, tflite_model


@pytest.mark.parametrize("old_codes", [False, True])
@pytest.mark.parametrize(
    ("code", "dtype", "quant", "activation", "flags"),
    [
        ("L2_POOL_2D", "FLOAT32", None, "NONE", ["f32", "--op rms"]),
        ("MAX_POOL_2D", "UINT8", (0.5, 9), "RELU6", ["u8", "--op max", "0.5,9", "relu6"]),
        ("AVERAGE_POOL_2D", "INT8", (2, -1), "RELU_N1_TO_1", ["s8", "dialect tflite", "relu1"]),
        ("AVERAGE_POOL_2D", "INT16", (2, 0), "RELU", ["s16", "--op avg", "relu "]),
    ],
)
def test_pools(report, old_codes, code, dtype, quant, activation, flags):
    op = pool(code, window=(3, 2), stride=(2, 1), padding="SAME", activation=activation)
    model = tflite_layer(op, [1, 7, 6, 3], [1, 4, 6, 3], dtype, quant, old_codes=old_codes)
    layer = report.layer(model)
    assert layer["output_shape"] == [1, 4, 6, 3]
    for flag in [*flags, "--window 3x2 --stride 2x1 --pad same"]:
        assert flag in layer["command"]


@pytest.mark.parametrize(
    ("axes", "keep_dims", "expected"),
    [
        ([1, 2], False, [([1, 8], "tflite-xnnpack")]),
        ([-2, 1], True, [([1, 1, 1, 8], "tflite-xnnpack")]),
        ([3], True, []),
    ],
)
def test_mean(report, axes, keep_dims, expected):
    layers = report.layers(tflite_mean([1, 5, 5, 8], axes, keep_dims))
    assert [(layer["output_shape"], layer["dialect"]) for layer in layers] == expected


def test_unequal_scales_are_ignored_as_tflite_does(report):
    tensors = [tensor([1, 2, 2, 1], "INT8", (1, 0)), tensor([1, 1, 1, 1], "INT8", (2, 5))]
    layer = report.layer(tflite_model((tensors, [pool("AVERAGE_POOL_2D")])))
    assert layer["input_quant"] == {"scale": 1, "zero_point": 0}
    assert layer["command"].endswith("--input-quant 2,5 --threads 1")
    assert "ignores" in layer["notes"][0]


def test_subgraphs_and_custom_operators(report):
    tensors = [tensor([1, 4, 4, 1]), tensor([1, 2, 2, 1])]
    operators = [operator("Blur", [0], [1]), operator("MaxUnpooling2D", [0], [1])]
    layers = report.layers(tflite_model((tensors, operators), (tensors, [pool("MAX_POOL_2D")])))
    assert [(x["graph"], x["node"], x["analysed"], x["output_shape"]) for x in layers] == [
        ("", 1, False, [1, 2, 2, 1]),
        ("subgraph1", 0, True, [1, 2, 2, 1]),
    ]


def open_tensor(channels, name="t"):
    return tensor([1, 1, 1, channels], signature=[-1, -1, -1, channels], name=name)


def test_symbolic_sizes_pass_through_layers(report):
    tensors = [open_tensor(3, "image"), *map(open_tensor, [3, 8, 8, 16, 16])]
    tensors += [tensor([4, 2], "INT32", data=[0, 0, 1, 2, 0, 0, 0, 0]), tensor([8, 3, 3, 3])]
    operators = [
        operator("PAD", [0, 6], [1]),
        operator("CONV_2D", [1, 7, -1], [2], "Conv2DOptions", Padding=1, StrideH=2, StrideW=1),
        operator("RELU", [2], [3]),
        operator("CONCATENATION", [2, 3], [4], "ConcatenationOptions", Axis=-1),
        pool("MAX_POOL_2D", 4),
    ]
    model = tflite_model((tensors, operators))
    assert report.json(model)["missing_dims"] == ["image:1", "image:2"]
    flags = ["--dim=image:1=20", "--dim=image:2=10"]
    assert report.layer(model, *flags)["input_shape"] == [1, 11, 8, 16]
    assert report.layer(model, *flags, "--dim=batch=4")["output_shape"] == [4, 5, 4, 16]


def test_a_size_that_does_not_follow_is_asked_for(report):
    tensors = [tensor([1, 4, 4, 3]), open_tensor(3), open_tensor(3)]
    model = tflite_model((tensors, [operator("Crop", [0], [1]), pool("MAX_POOL_2D", 1)]))
    assert report.json(model)["missing_dims"] == ["tensor1:1", "tensor1:2"]
    layer = report.layer(model, "--dim=tensor1:1=2", "--dim=tensor1:2=4", "--dim=batch=2")
    assert layer["output_shape"] == [2, 1, 2, 3]


def test_mean_with_unknown_axes_is_listed(report):
    tensors = [tensor([1, 4, 4, 8]), tensor([2], "INT32"), tensor([1, 8])]
    model = tflite_model((tensors, [operator("MEAN", [0, 1], [2])]))
    assert "axes are not a constant" in report.layer(model)["reason"]
