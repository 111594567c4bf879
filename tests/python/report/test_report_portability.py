import itertools
import tracemalloc
from dataclasses import replace

import nnpool
import numpy as np
import pytest
from nnpool.report.analysis import entry_for
from nnpool.report.geometry import output_size, reads_same_taps, share_divided_otherwise
from nnpool.report.model_file import read_model
from nnpool.report.problem import Problem
from nnpool.report.runtimes import TARGETS, TORCH
from report_models import node, onnx_layer, onnx_model, pool, qdq_layer, tflite_layer, tflite_mean

THREE = {"kernel_shape": [3, 3], "strides": [2, 2]}
TWO = {"kernel_shape": [2, 2], "strides": [2, 2]}
OVERHANGING = {**THREE, "pads": [1] * 4, "ceil_mode": 1, "count_include_pad": 1}


def changes(layer):
    return {(change["runtime"], change["kind"]): change for change in layer["changes"]}


@pytest.mark.parametrize(
    ("operator", "size", "attributes", "expected"),
    [
        ("MaxPool", 8, TWO, {}),
        ("MaxPool", 2, {**THREE, "pads": [1] * 4}, {}),
        ("AveragePool", 7, {"kernel_shape": [1280] * 2, "strides": [1280] * 2, "ceil_mode": 1}, {}),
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
    assert found["tflite", "rounding"]["share"] == pytest.approx(1 / 9, rel=0.1)
    assert set(found) == {("tflite", "rounding")}


def test_requantising(report):
    constants = {"s": np.float32(0.5), "z": np.int8(0), "s2": np.float32(0.3)}
    inputs = ["x", "s", "z", "s2", "z"]
    layer = node("QLinearAveragePool", inputs, ["y"], domain="com.microsoft", **TWO)
    found = changes(report.layer(onnx_model([layer], [1, 4, 8, 8], "int8", constants)))
    assert "cannot change the scale" in found["tflite", "unsupported"]["detail"]
    assert found["mindspore", "rounding"]["share"] > 0.2
    assert not any(runtime == "onnxruntime" for runtime, _ in found)


def entry(tmp_path, model, **options):
    (tmp_path / "model").write_bytes(model)
    found = read_model(tmp_path / "model", {})
    return entry_for(found.layers[0], found.format, **options)


NARROWING = ((0.0852635, -128), (0.0117333, -128))


def test_a_narrow_output_does_not_hide_rounding(report):
    found = changes(report.layer(qdq_layer("GlobalAveragePool", [1, 512, 7, 7], NARROWING)))
    assert found["tflite", "rounding"]["share"] > 0.05
    for runtime in ("acl", "mindspore"):
        assert found[runtime, "rounding"]["share"] > 0.7
        assert found[runtime, "rounding"]["largest_difference"] == 4


def test_an_activation_does_not_hide_rounding(report):
    op = pool("AVERAGE_POOL_2D", activation="RELU6")
    model = tflite_layer(op, [1, 8, 8, 16], [1, 4, 4, 16], "INT8", (0.25, -128))
    share = changes(report.layer(model))["onnxruntime", "rounding"]["share"]
    assert share == pytest.approx(1 / 8, rel=0.1)


def test_shares_come_from_real_activations(tmp_path):
    model = qdq_layer("GlobalAveragePool", [1, 4, 2, 2], NARROWING)
    stored = np.full((1, 4, 2, 2), -128, np.int8)
    stored[0, 0, 0, 0] = -127  # Only this channel has a mean between two stored values.
    for x in (stored, (stored + np.float32(128)) * NARROWING[0][0]):
        (change,) = entry(tmp_path, model, targets=["acl"], activations=x).analysis.changes
        assert (change.runtime, change.share, change.largest_difference) == ("acl", 0.25, 2)
    assert not entry(tmp_path, model, targets=["acl"], activations=stored[:, 1:]).would_change


@pytest.mark.parametrize("target", TARGETS)
def test_a_named_target_gets_a_float_layer(tmp_path, target):
    model = onnx_layer("LpPool", [1, 2, 8, 8], p=3, **TWO)
    runtimes = [c.runtime for c in entry(tmp_path, model, targets=[target]).analysis.changes]
    assert runtimes == ([] if target == "onnxruntime" else [target])


def test_fusion_changes_the_divisor(report):
    model = qdq_layer("AveragePool", [1, 1, 4, 4], **OVERHANGING)
    found = changes(report.layer(model))
    assert found["torch", "divisor"]["share"] == found["onnxruntime", "divisor"]["share"] == 5 / 9
    assert "when not fused" in found["onnxruntime", "divisor"]["detail"]
    assert ("onednn", "divisor") not in found


def test_the_fused_and_the_pytorch_results(tmp_path):
    fused = entry(tmp_path, qdq_layer("AveragePool", [1, 1, 4, 4], **OVERHANGING)).analysis.problem
    x = np.full(fused.shape, 90, np.int8)
    assert fused.pool(x).ravel().tolist() == [40, 60, 20, 60, 90, 30, 20, 30, 10]
    assert TORCH.port(fused).pool(x).ravel().tolist() == [40, 60, 30, 60, 90, 45, 30, 45, 22]


@pytest.mark.parametrize("build", [onnx_layer, qdq_layer])
def test_fusion_is_noted_only_where_ceil_overhangs(report, build):
    (note,) = report.layer(build("AveragePool", [1, 1, 4, 4], **OVERHANGING))["notes"]
    assert "55.6% of outputs depend on fusion" in note
    assert report.layer(build("AveragePool", [1, 1, 5, 5], **OVERHANGING))["notes"] == []


def test_xnnpack_is_a_target_for_a_global_average(report):
    found = changes(report.layer(qdq_layer("GlobalAveragePool", [1, 8, 2, 2], ((1, 3), (1, 3)))))
    # It adds an odd zero point before rounding to even, and ONNX Runtime after.
    assert found["tflite-xnnpack", "rounding"]["share"] == pytest.approx(1 / 4, rel=0.1)


def test_a_mean_is_held_against_its_own_builtin_kernel(tmp_path):
    x = np.random.default_rng(1).integers(-128, 128, (1, 3, 3, 400), np.int8)
    quants = {"input_quant": (0.5, -3), "output_quant": (0.375, 9)}
    model = tflite_mean(x.shape, [1, 2], True, tuple(quants.values()))
    (change,) = entry(tmp_path, model, targets=["tflite"], activations=x).analysis.changes
    delegate, builtin = (
        nnpool.avg_pool(x, global_=True, dialect=dialect, **quants)
        for dialect in ("tflite-xnnpack", "tflite-mean-keepdims")
    )
    assert change.share == np.mean(delegate != builtin)


def small_averages():
    """Pairs with the same window and output size, and any pads."""
    pads = list(itertools.product(range(4), repeat=2))
    for size, window, stride, step in itertools.product((1, 2, 3, 19), (2, 3, 5), (1, 3), (1, 2)):
        base = Problem("avg", (1, size, size), "f32", False, (window,), (stride,), (step,))
        by_size = {}
        for pad, ceil in itertools.product(pads, (False, True)):
            problem = replace(base, pad=(pad,), ceil=ceil, divisor="padded")
            try:
                by_size.setdefault(output_size(problem), []).append(problem)
            except ValueError:  # A window has no tap inside.
                continue
        for problems in by_size.values():
            yield from itertools.pairwise(problems)


def test_taps_and_divisors_agree_with_pooling_the_whole_axis():
    outcomes = set()
    for ours, theirs in small_averages():
        one_hot = np.eye(ours.channels, dtype=np.float32)[None]
        a, b = ours.pool(one_hot), theirs.pool(one_hot)
        assert reads_same_taps(ours, theirs) == np.array_equal(a > 0, b > 0), (ours, theirs)
        if reads_same_taps(ours, theirs):
            share = share_divided_otherwise(ours, theirs)
            assert share == pytest.approx(np.mean((a != b).any(axis=-1))), (ours, theirs)
            outcomes.add((share > 0, ours.pad[0][0] != theirs.pad[0][0]))
    assert len(outcomes) == 4


@pytest.mark.parametrize("build", [onnx_layer, qdq_layer])
def test_a_long_axis_takes_little_memory(report, build):
    attributes = {"kernel_shape": [4], "pads": [1, 2], "count_include_pad": 1}
    model = build("AveragePool", [1, 1, 60_000_000], **attributes)
    tracemalloc.start()
    try:
        found = changes(report.layer(model))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20_000_000
    assert found["tflite", "divisor"]["share"] == 3 / 60_000_000
    assert not any(kind == "unknown" for _, kind in found)


@pytest.mark.parametrize(
    ("build", "operator", "attributes", "remedy"),
    [
        (onnx_layer, "MaxPool", {}, "pad with -inf, then pool VALID (pads 1:0x1:0)"),
        (qdq_layer, "MaxPool", {}, "pad with the lowest value, then pool VALID (pads 1:0x1:0)"),
        (
            onnx_layer,
            "AveragePool",
            {"count_include_pad": 1},
            "zeros, then pool VALID (pads 1:0x1:0)",
        ),
        (onnx_layer, "AveragePool", {}, "then multiply the border to correct its divisors"),
        (onnx_layer, "MaxPool", {"dilations": [2, 2]}, "then interleave the results"),
    ],
)
def test_an_avoidable_change_says_so(report, build, operator, attributes, remedy):
    model = build(operator, [1, 2, 8, 8], pads=[1] * 4, **THREE, **attributes)
    found = report.layer(model)["changes"]
    assert found[0]["runtime"] == "tflite"
    assert found[0]["remedy"].endswith(remedy)
    for change in found:
        assert change["detail"].endswith(", if no operator is added")
        assert f"{change['detail']}\n      remedy: {change['remedy']}" in report.text(model)
