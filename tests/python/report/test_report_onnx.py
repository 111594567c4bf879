import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from report_models import node, onnx_layer, onnx_model, value

MS = {"domain": "com.microsoft"}
HALVE = {"kernel_shape": [2, 2], "strides": [2, 2]}
QUANTS = {"s": np.float32(0.5), "z": np.uint8(3), "s2": np.float32(0.25), "z2": np.uint8(7)}
QUANT_INPUTS = ["s", "z", "s2", "z2"]


def shapes(layers):
    return [(layer["input_shape"], layer["output_shape"]) for layer in layers]


@pytest.mark.parametrize(
    ("operator", "attributes", "size", "flags"),
    [
        ("MaxPool", {"kernel_shape": [3, 2]}, [5, 7], "--op max --window 3x2 --stride 1x1"),
        ("MaxPool", {**HALVE, "ceil_mode": 1}, [4, 4], "--ceil"),
        ("MaxPool", {**HALVE, "dilations": [3, 1]}, [2, 4], "--dilation 3x1"),
        ("MaxPool", {**HALVE, "pads": [1, 0, 0, 1]}, [4, 4], "--pad 1:0x0:1"),
        ("MaxPool", {**HALVE, "auto_pad": "SAME_LOWER"}, [4, 4], "--pad same-lower"),
        ("AveragePool", {**HALVE, "auto_pad": "SAME_UPPER"}, [4, 4], "--pad same "),
        ("AveragePool", {**HALVE, "count_include_pad": 1}, [3, 4], "--divisor padded"),
        ("LpPool", {**HALVE, "p": 3}, [3, 4], "--op lp --p 3"),
        ("GlobalLpPool", {}, [1, 1], "--op lp --p 2 --global"),
        ("GlobalMaxPool", {}, [1, 1], "--op max --global"),
        ("GlobalAveragePool", {}, [1, 1], "--op avg --global"),
    ],
)
def test_attributes(report, run_command, operator, attributes, size, flags):
    layer = report.layer(onnx_layer(operator, [2, 3, 7, 8], **attributes))
    assert shapes([layer]) == [([2, 3, 7, 8], [2, 3, *size])]
    assert layer["attributes"] == attributes
    assert flags in layer["command"]
    assert layer["time_us"] > 0
    repeated = run_command(layer["command"].replace("bench", "explain"))
    for key in ("output_shape", "kernel", "window", "stride", "pad_before", "pad_after"):
        assert repeated[key] == layer[key]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64", "int8"])
@pytest.mark.parametrize("size", [[6], [4, 6, 8]])
def test_types_and_ranks(report, dtype, size):
    pool = node("MaxPool", ["x"], ["y"], kernel_shape=[2] * len(size))
    layer = report.layer(onnx_model([pool], [1, 2, *size], dtype, opset=22))
    assert layer["output_shape"] == [1, 2, *(n - 1 for n in size)]
    assert layer["time_us"] > 0


def test_indices_and_unpool(report, run_command):
    nodes = [
        node("MaxPool", ["x"], ["y", "i"], storage_order=1, **HALVE),
        node("MaxUnpool", ["y", "i"], ["u"], **HALVE),
        node("MaxUnpool", ["y", "i", "size"], ["v"], **HALVE),
    ]
    layers = report.layers(onnx_model(nodes, [1, 2, 5, 5], constants={"size": [1, 2, 5, 5]}))
    assert [layer["output_shape"][2] for layer in layers] == [2, 4, 5]
    assert "column-major" in layers[0]["notes"][0]
    for layer in layers[::2]:
        assert run_command(layer["command"])["output_shape"] == layer["output_shape"]


@pytest.mark.parametrize("opset", [13, 18])
@pytest.mark.parametrize(
    ("axes", "keepdims", "outputs"),
    [
        ([2, 3], 1, [[2, 3, 1, 1]]),
        ([-1, -2], 0, [[2, 3]]),
        ([1, 2], 1, [[2, 1, 1, 5]]),
        ([2, 1], 0, [[2, 5]]),
        ([-1], 1, []),
        ([1, 2, 3], 1, []),
    ],
)
def test_reduce_mean(report, opset, axes, keepdims, outputs):
    inputs, given = (["x"], {"axes": axes}) if opset < 18 else (["x", "axes"], {})
    mean = node("ReduceMean", inputs, ["y"], keepdims=keepdims, **given)
    layers = report.layers(onnx_model([mean], [2, 3, 4, 5], constants={"axes": axes}, opset=opset))
    assert [layer["output_shape"] for layer in layers] == outputs


def test_reduce_mean_with_reshaped_axes(report):
    nodes = [node("Reshape", ["a", "flat"], ["axes"]), node("ReduceMean", ["x", "axes"], ["y"])]
    model = onnx_model(nodes, [2, 3, 4, 5], constants={"a": [[-1, -2]], "flat": [-1]})
    assert report.layer(model)["output_shape"] == [2, 3, 1, 1]


def test_reduce_mean_with_unknown_axes_is_listed(report):
    mean = node("ReduceMean", ["x", "axes"], ["y"])
    model = onnx_model([mean], [2, 3, 4, 5], inputs=[value("axes", [2], "int64")])
    assert "axes are not a constant" in report.layer(model)["reason"]
    assert report.layers(onnx_layer("ReduceMean", [2, 3, 4, 5])) == []


def qdq_nodes():
    return [
        node("DequantizeLinear", ["x", "s", "z"], ["real"]),
        node("AveragePool", ["real"], ["pooled"], count_include_pad=1, **HALVE),
        node("QuantizeLinear", ["pooled", "s2", "z2"], ["y"]),
    ]


def test_qdq(report):
    held = [node("Constant", [], [k], value=numpy_helper.from_array(v)) for k, v in QUANTS.items()]
    for nodes, constants in ((qdq_nodes(), QUANTS), (held + qdq_nodes(), {})):
        layer = report.layer(onnx_model(nodes, [1, 2, 4, 4], "uint8", constants))
        assert layer["dtype"] == "u8"
        flags = "--divisor window --dialect onnxruntime --input-quant 0.5,3 --output-quant 0.25,7"
        assert flags in layer["command"]


def test_qdq_per_channel_is_float(report):
    constants = QUANTS | {"s": np.float32([1, 2]), "z": np.uint8([0, 0])}
    layer = report.layer(onnx_model(qdq_nodes(), [1, 2, 4, 4], "uint8", constants))
    assert (layer["dtype"], layer["input_quant"]) == ("f32", None)
    assert "taken as float" in layer["notes"][0]


def test_shapes_pass_through_qlinear_operators(report):
    nodes = [
        node("QLinearAdd", ["x", "s", "z", "x", *QUANT_INPUTS], ["a"], **MS),
        node("QLinearConcat", ["s", "z", "a", "s", "z", "x", "s", "z"], ["b"], axis=3, **MS),
        node("QLinearAveragePool", ["b", *QUANT_INPUTS], ["c"], channels_last=1, **HALVE, **MS),
        node("QLinearSigmoid", ["c", *QUANT_INPUTS], ["d"], **MS),
        node("NhwcMaxPool", ["d"], ["e"], **HALVE, **MS),
        node("QLinearGlobalAveragePool", ["e", *QUANT_INPUTS], ["y"], **MS),
    ]
    layers = report.layers(onnx_model(nodes, [1, 8, 12, 5], "uint8", QUANTS))
    chain = [[1, 8, 12, 10], [1, 4, 6, 10], [1, 2, 3, 10], [1, 2, 1, 1]]
    assert shapes(layers) == [(chain[i], chain[i + 1]) for i in range(3)]
    assert layers[2]["output_quant"] == {"scale": 0.25, "zero_point": 7}


@pytest.mark.parametrize("opset", [12, 22])
@pytest.mark.parametrize(
    ("attributes", "size"),
    [
        ({"pads": [1, 0, 1, 0], **HALVE}, [3, 3]),
        ({"auto_pad": "SAME_UPPER", "kernel_shape": [1, 1], "strides": [3, 5]}, [2, 1]),
    ],
)
def test_a_dropped_ceil_window_reaches_the_next_layer(report, opset, attributes, size):
    nodes = [
        node("MaxPool", ["x"], ["a"], ceil_mode=1, **attributes),
        node("GlobalMaxPool", ["a"], ["y"]),
    ]
    first, second = report.layers(onnx_model(nodes, [1, 1, 5, 5], opset=opset))
    assert first["output_shape"] == second["input_shape"] == [1, 1, *size]


def body(operator, source, inputs=(), passed=(), **attributes):
    nodes = [node(operator, [source], ["inner"], **attributes)]
    return helper.make_graph(nodes, "body", list(inputs), [*passed, value("inner")])


def test_subgraphs(report):
    go = value("go", [], "bool")
    loop = body("GlobalMaxPool", "x", [value("i", [], "int64"), go], [go])
    scan = body("MaxPool", "row", [value("row")], kernel_shape=[3])
    branches = {"else_branch": body("MaxPool", "x", **HALVE), "then_branch": body("Relu", "x")}
    nodes = [
        node("If", ["c"], ["a"], **branches),
        node("Loop", ["", "c"], ["b"], body=loop),
        node("Scan", ["x"], ["y"], body=scan, num_scan_inputs=1),
    ]
    model = onnx_model(nodes, ["n", 2, 4, 6], inputs=[value("c", [], "bool")])
    layers = report.layers(model, "--dim", "n=3")
    assert {layer["graph"]: layer["output_shape"] for layer in layers} == {
        "0.else_branch": [3, 2, 2, 3],
        "1.body": [3, 2, 1, 1],
        "2.body": [2, 4, 4],
    }


def test_a_local_function_is_listed_for_each_call(report):
    pool = node("MaxPool", ["a"], ["b"], **HALVE)
    imports = [helper.make_opsetid("", 19)]
    function = helper.make_function("own", "Halve", ["a"], ["b"], [pool], imports)
    nodes = [node("Halve", ["x"], ["h"], domain="own"), node("Halve", ["h"], ["y"], domain="own")]
    layers = report.layers(onnx_model(nodes, [1, 1, 8, 8], functions=[function]))
    assert [layer["output_shape"] for layer in layers] == [[1, 1, 4, 4], [1, 1, 2, 2]]


def test_a_recursive_function_is_refused(report):
    imports = [helper.make_opsetid("own", 1)]
    call = node("Again", ["x"], ["y"], domain="own")
    function = helper.make_function("own", "Again", ["x"], ["y"], [call], imports)
    report.error(onnx_model([call], [1, 1, 8, 8], functions=[function]))


def test_absent_external_weights(report, tmp_path):
    nodes = [node("Conv", ["x", "w"], ["a"]), node("GlobalMaxPool", ["a"], ["y"])]
    content = onnx_model(nodes, [1, 3, 8, 8], constants={"w": np.ones((4, 3, 3, 3), "float32")})
    path = tmp_path / "split.onnx"
    options = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    onnx.save(onnx.load_from_string(content), path, **options)
    (tmp_path / "weights").unlink()
    assert report.layer(path)["input_shape"] == [1, 4, 6, 6]


def test_symbolic_sizes(report):
    nodes = [node("Relu", ["x"], ["a"]), node("MaxPool", ["a"], ["y"], **HALVE)]
    model = onnx.load_from_string(onnx_model(nodes, ["n", 3, None, -1]))
    model.graph.value_info.append(value("a", [1, 3, 224, 224]))  # Stale.
    model = model.SerializeToString()
    found = report.json(model, "--dim", "n=2")
    assert found["missing_dims"] == ["x:2", "x:3"]
    assert found["layers"][0]["input_shape"] == [2, 3, None, None]
    assert "--dim n=N --dim x:2=N --dim x:3=N" in report.text(model)
    layer = report.layer(model, "--dim=n=2", "--dim=x:2=6", "--dim=x:3=8")
    assert layer["output_shape"] == [2, 3, 3, 4]
    assert "the model has n, x:2, x:3\n" in report.error(model, "--dim=m=2", status=2)


def test_a_custom_operator_without_outputs(report):
    nodes = [node("LogPool", ["x"], [], domain="own"), node("MaxPool", ["x"], ["y"], **HALVE)]
    layers = report.layers(onnx_model(nodes, [1, 3, 8, 8]))
    assert [layer["analysed"] for layer in layers] == [False, True]


def test_custom_operators_and_the_stored_shape_after_them(report):
    nodes = [node("BlurPool", ["x"], ["a"], domain="own"), node("MaxPool", ["a"], ["y"], **HALVE)]
    model = onnx.load_from_string(onnx_model(nodes, [1, 3, 8, 8]))
    model.graph.value_info.append(value("a", [1, 3, 4, 4]))
    custom, pool = report.layers(model.SerializeToString())
    assert (custom["operator"], custom["analysed"]) == ("own.BlurPool", False)
    assert pool["output_shape"] == [1, 3, 2, 2]


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"kernel_shape": [2]},
        {"kernel_shape": [9, 9]},
        {"kernel_shape": [2**40, 1]},
        {**HALVE, "strides": [0, 0]},
        {**HALVE, "pads": [1, 1]},
        {**HALVE, "auto_pad": "ODD"},
    ],
)
def test_an_invalid_layer_is_listed_with_a_reason(report, attributes):
    layer = report.layer(onnx_layer("MaxPool", [1, 1, 4, 4], **attributes))
    assert not layer["analysed"]
    assert layer["reason"]
