import os
import subprocess
import sys
from pathlib import Path

import pytest
from report_models import node, onnx_layer, onnx_model, pool, tensor, tflite_mean, tflite_model

ROOT = Path(__file__).resolve().parents[3]
LIBRARY = Path(os.environ.get("NNPOOL_CLI", ROOT / "build" / "nnpool")).with_name("libnnpool.a")
STRICT = ["-std=c11", "-pedantic-errors", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'include'}"]
NAMES = ['"*/ #error', "a??/", "b\\", "c\n\r\x1b[2J\x9b7", "\u202ed\u00e9", "int", "int", "%s\x017"]
ONNX = onnx_layer("MaxPool", [1, 2, 4, 4], kernel_shape=[2, 2])
NO_POOLING = onnx_layer("Relu", [1, 2, 4, 4])
PRINT_LAYERS = r"""
#include <stdio.h>
#include <nnpool/text.h>
#include "2 nets.h"
int main(void) {
    for (int i = 0; i < MODEL_2_NETS_POOL_COUNT; i++) {
        char flags[512];
        nnpool_format_flags(&model_2_nets_pools[i], flags, sizeof flags);
        printf("nnpool bench %s --threads 1%c%s%c", flags, 0, model_2_nets_pool_names[i], 0);
    }
}
"""


def named_tflite(names):
    tensors = [tensor([1, 9, 9, 2], "INT8", (1e-5, -7), name=name) for name in ["in", *names]]
    options = {"window": (3, 2), "stride": (1, 1), "padding": "SAME", "activation": "RELU6"}
    pools = [pool("AVERAGE_POOL_2D", index, **options) for index in range(len(names))]
    return tflite_model((tensors, pools))


def named_onnx():
    window = {"kernel_shape": [3, 2], "strides": [2, 1], "pads": [1, 0, 2, 1], "ceil_mode": 1}
    nodes = [
        node("MaxPool", ["x"], ["y", "i"], NAMES[0], dilations=[1, 2], **window),
        node("MaxUnpool", ["y", "i", "size"], ["u"], NAMES[1], kernel_shape=[3, 2]),
        node("AveragePool", ["x"], ["a"], NAMES[2], count_include_pad=1, **window),
        node("GlobalLpPool", ["x"], ["b"], NAMES[3], p=3),
        *(node("GlobalMaxPool", ["x"], [f"m{i}"], name) for i, name in enumerate(NAMES[4:])),
    ]
    return onnx_model(nodes, [1, 2, 9, 9], constants={"size": [1, 2, 9, 9]})


def compile_c(folder, source, *flags):
    (folder / "main.c").write_text(source)
    subprocess.run(["cc", *STRICT, "main.c", *flags], cwd=folder, check=True)


@pytest.mark.parametrize(
    ("model", "names"),
    [
        (named_onnx(), NAMES),
        (named_tflite(NAMES), NAMES),
        (NO_POOLING, []),
        (onnx_layer("ReduceSum", [1, 2, 4], opset=11, axes=[2]), ["y"]),
        (tflite_mean([1, 2, 2, 1], [1, 2], True), ["t"]),
    ],
    ids=["onnx", "tflite", "empty", "sum", "mean"],
)
def test_the_header_holds_the_reported_problems_and_names(report, tmp_path, model, names):
    layers = report.layers(model, "--emit-c", tmp_path / "2 nets.h")
    assert [layer["name"] for layer in layers] == names
    compile_c(tmp_path, PRINT_LAYERS, LIBRARY, "-lm", "-o", "main")
    printed = subprocess.check_output([tmp_path / "main"]).decode().split("\0")[:-1]
    assert printed == [layer[key] for layer in layers for key in ("command", "name")]
    compile_c(tmp_path, '#include "2 nets.h"\n' * 2, "-ffreestanding", "-c")


def test_names_stay_text_on_the_terminal(report):
    text = report.text(named_tflite(NAMES))
    assert text.replace("\n", "").isprintable()
    assert r'"c\n\r\x1b[2J\x9b7"' in text


def test_names_that_are_not_utf8(report):
    pooling = node("GlobalMaxPool", ["x"], ["a@@"])
    onnx = onnx_model([pooling], [1, 1, 2, 2]).replace(b"@@", b"\xff\xfe")
    for model in (onnx, named_tflite([b"a\xff\xfe"])):
        layer = report.layer(model)
        assert (layer["name"], layer["analysed"]) == (r"a\xff\xfe", True)


def test_no_pooling(report):
    assert report.text(NO_POOLING).endswith(": no pooling layers\n")


@pytest.mark.parametrize(("shape", "taps"), [([8, 64, 9999, 9999], 3), ([1, 1, 2048, 2048], 999)])
def test_a_huge_layer_is_not_timed(report, run_command, shape, taps):
    attributes = {"kernel_shape": [taps] * 2, "pads": [taps // 2] * 4, "count_include_pad": 1}
    layer = report.layer(onnx_layer("AveragePool", shape, **attributes))
    assert layer["time_us"] is None
    assert "not timed" in layer["notes"][0]
    assert "unknown" in [change["kind"] for change in layer["changes"]]
    assert run_command(layer["command"])["output_shape"] == layer["output_shape"] == shape


@pytest.mark.parametrize(
    "model", [ONNX, tflite_mean([1, 2, 2, 1], [1, 2], True)], ids=["onnx", "tflite"]
)
def test_every_truncation_is_refused(report, model):
    for length in range(len(model)):
        report.error(model[:length])


def test_foreign_files(report, tmp_path):
    assert "empty" in report.error(b"")
    assert "not an ONNX or TFLite" in report.error(b"\x89PNG\r\n\x1a\n")
    assert "not an ONNX" in report.error(b"\x08 starts like one")
    assert "No such file" in report.error(tmp_path / "no\nfile")
    assert "directory" in report.error(tmp_path)


def test_a_missing_extra_is_named(report, monkeypatch):
    monkeypatch.delitem(sys.modules, "nnpool.report.onnx_layers", raising=False)
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert "nnpool[onnx]" in report.error(ONNX)


def test_a_dash_is_no_header_name(report):
    assert "give a file" in report.error(ONNX, "--emit-c", "-", status=2)


@pytest.mark.parametrize("flag", ["--dim=n", "--dim=n=0", "--dim=n=-1", "--dim==1", "--jso"])
def test_bad_flags(report, flag):
    report.error(onnx_layer("GlobalMaxPool", ["n", 1, 2, 2]), flag, status=2)


def test_the_module_runs_on_an_ascii_terminal(tmp_path):
    (tmp_path / "m").write_bytes(named_tflite(["caf\u00e9"]))
    command = [sys.executable, "-m", "nnpool", tmp_path / "m"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert rb'node 0: AVERAGE_POOL_2D "caf\xe9"' in output
