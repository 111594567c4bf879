"""--against on what real converters make of PyTorch models."""

import json

import numpy as np
import pytest

pytest.importorskip("onnx2tf", reason="`make check-conversions` runs these")

import onnxruntime
import torch
import torchvision
from ai_edge_litert.interpreter import Interpreter
from converting import Function, export, onnx2tf, onnx2tf_int8, quantise
from nnpool.report.command import main
from torch.nn import functional

SHAPE = (1, 4, 16, 16)
IMAGE = (1, 3, 96, 96)
POOLS = [
    lambda x: functional.avg_pool2d(x, 3, 2, ceil_mode=True),
    lambda x: functional.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
    lambda x: functional.avg_pool2d(x, 3, 2, 1),
    lambda x: functional.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
    lambda x: functional.avg_pool2d(x, 3, 1, 1),
    lambda x: functional.max_pool2d(x, 3, 2, 1),
    lambda x: functional.max_pool2d(x, 3, 2, ceil_mode=True),
    lambda x: functional.max_pool2d(x, 2),
]
CONVERTERS = {
    "onnx2tf": lambda path, shape: onnx2tf(path),
    "qdq": lambda path, shape: quantise(path, {"x": shape}, "QDQ"),
    "qoperator": lambda path, shape: quantise(path, {"x": shape}, "QOperator"),
}


@pytest.fixture
def against(capsys):
    def run(original, converted, *flags):
        capsys.readouterr()
        status = main([str(original), "--against", str(converted), "--json", "--check", *flags])
        out, err = capsys.readouterr()
        assert status in (0, 3), err
        found = [layer["against"] for layer in json.loads(out)["layers"]]
        assert (status == 3) == ("differs" in verdicts(found))
        return found

    return run


def verdicts(found):
    return [layer["verdict"] for layer in found]


def after_convolution(function):
    """ONNX Runtime's quantiser leaves a pool in float unless its input is quantised already."""
    identity = torch.nn.Conv2d(SHAPE[1], SHAPE[1], 1, bias=False)
    torch.nn.init.dirac_(identity.weight)
    return torch.nn.Sequential(identity, Function(function))


def whole_model(name):
    torch.manual_seed(0)
    options = {"init_weights": True, "aux_logits": False} if name == "googlenet" else {}
    model = torchvision.models.get_model(name, **options)
    # Equal biases would be exported as one, which ONNX Runtime's quantiser cannot take.
    for parameter_name, parameter in model.named_parameters():
        if parameter_name.endswith("bias"):
            torch.nn.init.normal_(parameter, std=0.1)
    return model


def outputs_of(path, x):
    """As a user gets them, in the original's order and layout."""
    if path.suffix == ".onnx":
        return onnxruntime.InferenceSession(path).run(None, {"x": x})
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], np.moveaxis(x, 1, -1))
    interpreter.invoke()
    outputs = [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]
    return [np.moveaxis(y, -1, 1) for y in outputs]


@pytest.mark.parametrize("converter", ["onnx2tf", "qdq", "qoperator"])
def test_verdicts_agree_with_the_outputs_that_a_user_gets(against, tmp_path, converter):
    original = export(
        after_convolution(lambda x: tuple(pool(x) for pool in POOLS)),
        {"x": SHAPE},
        tmp_path / "pools.onnx",
    )
    converted = CONVERTERS[converter](original, SHAPE)
    x = np.full(SHAPE, 0.5, np.float32)  # Within every calibrated range, and it shows divisors.
    pairs = zip(outputs_of(original, x), outputs_of(converted, x), strict=True)
    wrong = [np.abs(ours - theirs).max() > 0.04 for ours, theirs in pairs]
    expected = ["differs" if is_wrong else "same" for is_wrong in wrong]
    assert verdicts(against(original, converted)) == expected


@pytest.mark.parametrize("converter", ["onnx2tf", "qdq", "qoperator"])
def test_a_ceil_average_divides_its_last_windows_by_too_much(against, tmp_path, converter):
    chain = after_convolution(lambda x: functional.max_pool2d(POOLS[0](x), 2))
    original = export(chain, {"x": SHAPE}, tmp_path / "ceil.onnx")
    average, maximum = against(original, CONVERTERS[converter](original, SHAPE))
    assert (average["verdict"], average["cause"]) == ("differs", "geometry")
    assert "--divisor window" in average["detail"]
    # The last row and column of 8x8. Quantising hides the smallest errors.
    assert average["share"] == pytest.approx(15 / 64, abs=0 if converter == "onnx2tf" else 0.06)
    assert maximum["verdict"] == "same"


@pytest.mark.parametrize("converter", CONVERTERS)
@pytest.mark.parametrize("name", ["squeezenet1_1", "resnet18", "googlenet", "mobilenet_v3_small"])
def test_whole_models_raise_no_alarm(against, tmp_path, name, converter):
    original = export(whole_model(name), {"x": IMAGE}, tmp_path / f"{name}.onnx")
    converted = CONVERTERS[converter](original, IMAGE)
    assert set(verdicts(against(original, converted))) == {"same"}
    assert "differs" not in verdicts(against(converted, original))


def test_a_whole_model_with_integer_inputs(against, tmp_path):
    """onnx2tf cannot quantise the other three."""
    original = export(whole_model("squeezenet1_1"), {"x": IMAGE}, tmp_path / "model.onnx")
    converted = onnx2tf_int8(original, IMAGE)
    assert verdicts(against(original, converted)) == ["same"] * 4
    assert verdicts(against(converted, original)) == ["same"] * 4


def test_several_inputs_of_one_and_three_spatial_axes(against, tmp_path):
    def pools(sound, volume):
        return (
            functional.max_pool1d(sound, 3, 2, 1),
            functional.avg_pool1d(sound, 3, 2, 1),
            functional.avg_pool3d(volume.tanh(), 3, 2, 1),
        )

    shapes = {"sound": (1, 4, 16), "volume": (1, 3, 6, 7, 8)}
    original = export(Function(pools), shapes, tmp_path / "axes.onnx")
    assert verdicts(against(original, onnx2tf(original))) == ["same"] * 3


def test_a_dynamic_batch(against, tmp_path):
    batch = {"dynamic_axes": {"x": {0: "n"}}}
    original = export(Function(POOLS[3]), {"x": SHAPE}, tmp_path / "batch.onnx", **batch)
    assert verdicts(against(original, onnx2tf(original), "--dim", "n=3")) == ["same"]
