"""Files that are split, compiled, of another format, or extreme."""

import io
import os
import shlex
import zipfile

import numpy as np
import onnx
import pytest
import tflite
from onnx import numpy_helper
from report_models import (
    node,
    onnx_layer,
    onnx_model,
    operator,
    pool,
    qdq_layer,
    tensor,
    tflite_model,
)


@pytest.fixture
def split_model(tmp_path):
    """Its scales are in the file `scales` beside it."""
    model = onnx.load_from_string(qdq_layer("GlobalAveragePool", [1, 2, 4, 4], ((0.5, 3), (2, 7))))
    options = {"save_as_external_data": True, "location": "scales", "size_threshold": 0}
    onnx.save(model, tmp_path / "split.onnx", **options)
    return tmp_path / "split.onnx"


def test_external_data_is_read_through_a_link(report, split_model, tmp_path_factory):
    link = split_model.with_name("scales")
    link.symlink_to(link.rename(tmp_path_factory.mktemp("cache") / "blob"))
    layer = report.layer(split_model)
    assert (layer["dtype"], layer["output_quant"]) == ("s8", {"scale": 2, "zero_point": 7})


@pytest.mark.parametrize(
    ("replace", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.symlink_to("nowhere"), "No such file"),
        (lambda path: path.write_bytes(b"123456"), "it is cut short"),
        (os.mkfifo, "it is not a regular file"),
    ],
)
def test_unreadable_external_data_is_named(report, split_model, replace, cause):
    split_model.with_name("scales").unlink()
    replace(split_model.with_name("scales"))
    layer = report.layer(split_model)
    assert (layer["analysed"], layer["dtype"]) == (False, "s8")
    assert f'"scales" cannot be read: {cause}' in layer["reason"]


def test_external_data_is_not_looked_for_in_other_folders(report, split_model):
    model = onnx.load(split_model, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = f"../{split_model.parent.name}/scales"
    assert "outside the model's folder" in report.layer(model.SerializeToString())["reason"]


def test_missing_axes_name_their_file(report):
    axes = numpy_helper.from_array(np.array([2, 3]), "axes")
    onnx.external_data_helper.set_external_data(axes, "gone")
    axes.ClearField("raw_data")
    model = onnx.load_from_string(onnx_model([node("ReduceMax", ["x", "axes"], ["y"])], [1] * 4))
    model.graph.initializer.append(axes)
    assert '"gone" cannot be read' in report.layer(model.SerializeToString())["reason"]


@pytest.mark.parametrize(
    ("name", "maker"), [("ethos-u", "Vela"), ("edgetpu-custom-op", "Edge TPU")]
)
def test_a_compiled_operator_is_named(report, name, maker):
    tensors = [tensor([1, 4, 4, 1]), tensor([1, 4, 4, 1]), tensor([1, 2, 2, 1])]
    compiled = operator(name, [0], [1])
    model = tflite_model((tensors, [compiled]))
    assert maker in report.layer(model)["reason"]
    assert ": 1 compiled operator that cannot be seen into\n" in report.text(model)
    mixed = tflite_model((tensors, [compiled, pool("MAX_POOL_2D", 1)]))
    assert ": 1 pooling layer, and 1 compiled operator" in report.text(mixed)


def test_a_compiled_onnx_node_is_named(report):
    model = onnx_model([node("EPContext", ["x"], ["y"], domain="com.microsoft")], [1, 1, 2, 2])
    assert "execution providers and cannot be seen into" in report.layer(model)["reason"]


def test_an_old_tflite_package_is_named(report, monkeypatch):
    model = tflite_model(([tensor([1, 4, 4, 1]), tensor([1, 2, 2, 1])], [pool("MAX_POOL_2D")]))
    monkeypatch.delattr(tflite.Buffer, "Offset")
    assert "is too old; install the extra nnpool[tflite]" in report.error(model)


def archive(member):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        file.writestr(member, "")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x08\0\0\0ET12", "an ExecuTorch program (.pte), which cannot be seen into"),
        (b"\x14\0\0\0ORTM", "(.ort), which cannot be seen into"),
        (archive("net/archive_format"), "(.pt2), which cannot be seen into"),
        (archive("serialized_exported_program.json"), "(.pt2), which cannot be seen into"),
        (archive("net/data.pkl"), "TorchScript archive, which cannot be seen into"),
        (archive("photo.png"), "not an ONNX or TFLite model"),
        (b"PK and no more", "not an ONNX or TFLite model"),
    ],
    ids=["pte", "ort", "pt2", "old pt2", "checkpoint", "zip", "no zip"],
)
def test_another_format_is_named(report, content, message):
    assert message in report.error(content)


def test_a_long_chain_of_identities(report):
    nodes = [node("Identity", [f"a{i}"], [f"a{i + 1}"]) for i in range(1500)]
    nodes.append(node("ReduceMean", ["x", "a1500"], ["y"]))
    layer = report.layer(onnx_model(nodes, [1, 2, 4, 4], constants={"a0": [2, 3]}))
    assert layer["output_shape"] == [1, 2, 1, 1]


def test_a_cycle_of_identities_is_damage(report):
    nodes = [node("Identity", ["a"], ["a"]), node("ReduceMean", ["x", "a"], ["y"])]
    assert "cycle" in report.error(onnx_model(nodes, [1, 2, 4, 4]))


@pytest.mark.parametrize("name", ["-n", "a b'c", "a=b", "new\nline", "\x1b[2J", "café", "@@"])
def test_a_printed_size_name_can_be_passed_back(report, name):
    model = onnx_layer("GlobalMaxPool", [name, 1, 2, 2]).replace(b"@@", b"\xff\xfe")
    printed = report.text(model).partition("Set them with ")[2]
    for shown in (printed, printed.encode("ascii", "backslashreplace").decode()):
        flags = shlex.split(shown.replace("=N", "=3"))
        assert report.layer(model, *flags)["output_shape"] == [3, 1, 1, 1]
