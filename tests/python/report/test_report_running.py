"""--input, --target and --check, and what the command says while models run or fail to."""

import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from against_models import (
    SHAPE,
    average,
    convolution,
    dequantise,
    maximum,
    onnx_chain,
    quantise,
    step,
    tflite_pool,
)
from nnpool.report import progress
from report_models import node, onnx_model, operator, tensor, tflite_model, value

PLAIN = onnx_chain(maximum(2, 2))
PADDED = onnx_chain(maximum(3, 2, 1))
MOVED = tflite_pool("MAX_POOL_2D", (1, 4, 4, 3), window=(3, 3), padding="SAME")
TWO_INPUTS = onnx_model(
    [node("Add", ["x", "a=b"], ["s"]), node("GlobalMaxPool", ["s"], ["y"])],
    SHAPE,
    inputs=[value("a=b", SHAPE)],
)


@pytest.fixture
def file(tmp_path):
    def write(content, name="file"):
        path = tmp_path / name
        with path.open("wb") as opened:
            opened.write(content) if isinstance(content, bytes) else np.save(opened, content)
        return path

    return write


def test_the_text_names_the_layer_and_counts_the_verdicts(report, file):
    text = report.text(PADDED, "--against", file(MOVED))
    assert "against       differs: " in text
    assert "cause: geometry: it pools as the original would with --pad same\n" in text
    assert "remedy: pad with -inf" in text
    assert "On other runtimes" not in text
    assert "On other runtimes" in report.text(PADDED, "--against", file(MOVED), "--target", "acl")
    assert text.endswith("file: 0 same, 1 different, 0 unknown\n")


def test_check_follows_the_predictions_for_the_targets(report):
    assert report.run(PADDED)[0] == 0
    assert report.run(PADDED, "--check")[0] == 3
    assert report.run(PADDED, "--check", "--target", "torch")[0] == 0
    assert report.run(PADDED, "--check", "--target", "torch", "--target", "tflite")[0] == 3
    assert report.layer(PADDED, "--target", "torch")["changes"] == []
    assert "tflite" in report.error(PADDED, "--target", "nothing", status=2)


def test_check_follows_the_verdicts_beside_a_conversion(report, file):
    status, out, _ = report.run(PADDED, "--check", "--against", file(MOVED))
    assert (status, "differs" in out) == (3, True)
    assert report.run(PADDED, "--check", "--against", file(PADDED))[0] == 0
    assert report.run(PADDED, "--check", "--against", file(PADDED), "--target", "tflite")[0] == 3


def test_check_does_not_pass_for_want_of_a_size(report):
    model = onnx_chain(maximum(3, 2, 1), shape=(1, 3, "h", 8))
    assert "--dim h=N" in report.error(model, "--check", status=2)


def test_shares_come_from_the_real_activations(report, file):
    pair = dequantise(0.5, np.int8(0)), average(2, 2), quantise(0.5, np.int8(0))
    model = onnx_chain(*pair, dtype="int8")
    ties = np.zeros(SHAPE, np.int8)
    ties[:, 0, ::2, ::2] = 2  # One channel's means are all a half.
    for array in ties, ties * 0.5:
        (change,) = report.layer(model, "--target", "tflite", "--input", file(array))["changes"]
        assert change["share"] == pytest.approx(1 / 3)


def test_symbolic_sizes_come_from_the_input_or_the_converted_model(report, file):
    model = onnx_chain(maximum(2, 2), shape=("n", 3, "h", "w"))
    given = file(np.ones((2, 3, 6, 4), np.float32))
    assert report.layer(model, "--input", given)["input_shape"] == [2, 3, 6, 4]
    assert "2x3x6x4" in report.error(model, "--input", given, "--dim", "h=8")
    layer = report.layer(model, "--against", file(tflite_pool("MAX_POOL_2D", (1, 4, 4, 3))))
    assert (layer["input_shape"], layer["against"]["verdict"]) == ([1, 3, 8, 8], "same")
    assert "--dim h=N --dim w=N" in report.error(model, "--against", file(model), status=2)


def test_inputs_are_named_where_there_are_several(report, file):
    given = file(np.ones(SHAPE), "c=d.npy")
    assert report.layer(TWO_INPUTS, "--input", f"a=b={given}")["analysed"]
    assert report.layer(PLAIN, "--input", given)["analysed"]
    assert "NAME=FILE" in report.error(TWO_INPUTS, "--input", given, status=2)
    assert '"x", "a=b"' in report.error(TWO_INPUTS, "--input", f"y={given}", status=2)
    twice = ("--input", f"x={given}") * 2
    assert "twice" in report.error(TWO_INPUTS, *twice, status=2)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (np.ones((1, 8, 8, 3)), 'its shape is 1x8x8x3, but the input "x" is 1x3x8x8'),
        (np.ones(SHAPE, complex), "complex128"),
        (np.full(SHAPE, None), "not a whole .npy file"),
        (b"", "not a whole .npy file"),
        (b"\x93NUMPY\x01\x00\x10\x00{'descr': '<f4',", "not a whole .npy file"),
    ],
    ids=["shape", "type", "objects", "empty", "cut short"],
)
def test_a_bad_input_gets_one_line(report, file, content, said):
    assert said in report.error(PLAIN, "--input", file(content))


def test_missing_files_get_one_line(report, tmp_path):
    for flag in "--input", "--against":
        assert "absent: No such file" in report.error(PLAIN, flag, tmp_path / "absent")


@pytest.mark.parametrize("converted", [TWO_INPUTS, onnx_chain(maximum(2, 2), shape=(1, 3, 8, 9))])
def test_inputs_that_cannot_be_matched(report, file, converted):
    said = report.error(PLAIN, "--against", file(converted))
    assert "the inputs cannot be matched" in said
    assert '"x" (1x3x8x8)' in said


def test_a_huge_input_is_not_seeded(report, file):
    model = onnx_chain(maximum(2, 2), shape=(1, 64, 2**15, 2**15))
    assert "over 2^26 elements" in report.error(model, "--against", file(model))


@pytest.mark.parametrize(
    ("converted", "runtime"),
    [
        (onnx_chain(step("Mystery", domain="made.up")), "ONNX Runtime"),
        (tflite_model(([tensor(SHAPE)] * 2, [operator("Mystery", [0], [1])])), "LiteRT"),
    ],
    ids=["onnx", "tflite"],
)
def test_a_refusal_is_one_line_without_the_runtimes_logs(file, converted, runtime):
    command = [sys.executable, "-m", "nnpool", file(PLAIN, "a"), "--against", file(converted, "b")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert f"b: {runtime} refuses it: " in line
    assert "Mystery" in line


def test_a_missing_runtime_names_its_extra(report, file, monkeypatch):
    monkeypatch.delitem(sys.modules, "nnpool.report.against.tflite_session", raising=False)
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    assert "nnpool[litert]" in report.error(PLAIN, "--against", file(MOVED))


def test_the_tflite_package_works_after_litert_has_emptied_its_init_file(file):
    program = """
import importlib.util, sys
sys.modules["tflite"] = importlib.util.module_from_spec(importlib.util.find_spec("tflite"))
from nnpool.report.command import main
sys.exit(main())"""
    command = [sys.executable, "-c", program, file(MOVED), "--against", file(MOVED)]
    assert "1 same" in subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_a_closed_standard_error_does_not_stop_a_run(file):
    command = [sys.executable, "-m", "nnpool", file(PLAIN), "--against", file(PLAIN)]
    done = subprocess.run(command, stdout=subprocess.PIPE, preexec_fn=lambda: os.close(2))
    assert (done.returncode, b"1 same" in done.stdout) == (0, True)


def test_external_weights_are_found_beside_the_model(report, tmp_path):
    content = onnx_chain(convolution(0), maximum(2, 2))
    path = tmp_path / "external.onnx"
    onnx.save(onnx.load_from_string(content), path, save_as_external_data=True, size_threshold=0)
    assert report.layer(content, "--against", path)["against"]["verdict"] == "same"


def test_a_long_run_shows_progress_on_standard_error(report, file, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    status, out, err = report.run(PADDED, "--against", file(MOVED, "a\x1b[2J"))
    assert (status, "nnpool: " in out) == (0, False)
    assert "a\\x1b[2J on LiteRT\n" in err
    assert "nnpool: comparing layer 1 of 1\n" in err
