"""The verdicts of --against, on the real runtimes."""

import numpy as np
import onnx
import onnxruntime
import pytest
from against_models import (
    average,
    convolution,
    dequantise,
    maximum,
    onnx_chain,
    pad,
    qdq,
    quantise,
    step,
    tflite_padded_pool,
    tflite_pool,
    windows,
)
from nnpool.report.against.runner import Runner
from report_models import node, onnx_model, tflite_mean, value

# Turns the average of 3x3 padded taps, at stride 2 on 8x8, into that of the taps inside.
CORRECTION = np.outer([1.5, 1, 1, 1], [1.5, 1, 1, 1]).astype(np.float32)
SAME_3X3 = {"window": (3, 3), "padding": "SAME"}


@pytest.fixture
def against(report, tmp_path):
    def run(original, converted, *flags):
        (tmp_path / "converted").write_bytes(converted)
        layers = report.layers(original, "--against", tmp_path / "converted", *flags)
        return [layer["against"] for layer in layers]

    return run


def verdicts(found):
    return [layer["verdict"] for layer in found]


RIGHT = {
    "channels last": ([maximum(2, 2)], tflite_pool("MAX_POOL_2D", (1, 4, 4, 3))),
    "a pad and a pool": (
        [average(3, 2, 1, count_include_pad=1)],
        tflite_padded_pool("AVERAGE_POOL_2D"),
    ),
    "a pad, a pool and a factor": (
        [average(3, 2, 1)],
        onnx_chain(pad(0), average(3, 2), step("Mul", CORRECTION)),
    ),
    "a quantised pad, pool and factor": (
        [average(3, 2, 1)],
        onnx_chain(
            *qdq(0.03, np.uint8(128)),
            pad(0),
            *qdq(0.03, np.uint8(128)),
            average(3, 2),
            *qdq(0.03, np.uint8(128)),
            step("Mul", CORRECTION),
            *qdq(0.04, np.uint8(120)),
        ),
    ),
    "a pad of -inf": ([maximum(3, 2, 1)], onnx_chain(pad(-np.inf), maximum(3, 2))),
    "a fused pad, quantised": (
        [pad(0), average(3, 2)],
        onnx_chain(
            *qdq(0.03, np.uint8(128)),
            average(3, 2, 1, count_include_pad=1),
            *qdq(0.02, np.uint8(100)),
        ),
    ),
    "a fused activation": (
        [average(2, 2), step("Relu")],
        tflite_pool("AVERAGE_POOL_2D", (1, 4, 4, 3), activation="RELU"),
    ),
    "a quantised input": (
        [average(2, 2)],
        tflite_pool("AVERAGE_POOL_2D", (1, 4, 4, 3), dtype="INT8", quant=(0.02, -9)),
    ),
    "a quantised mean without its axes": (
        [step("GlobalAveragePool")],
        tflite_mean((1, 8, 8, 3), [1, 2], False, ((0.02, 5), (0.004, -3))),
    ),
    "a depthwise convolution": (
        [average(2, 2)],
        onnx_chain(step("Conv", np.full((3, 1, 2, 2), 0.25, "float32"), group=3, strides=[2, 2])),
    ),
    "half precision": (
        [average(3, 1)],
        onnx_chain(step("Cast", to=10), average(3, 1), step("Cast", to=1)),
    ),
    "the original's own factor": (
        [average(3, 2, 1), step("Mul", CORRECTION)],
        onnx_chain(average(3, 2, 1), step("Mul", CORRECTION)),
    ),
    "a pool of 1x1 that is dropped": ([maximum(1, 1), step("Tanh")], onnx_chain(step("Tanh"))),
}


@pytest.mark.parametrize("case", RIGHT)
def test_a_right_conversion_is_the_same(against, case):
    steps, converted = RIGHT[case]
    assert verdicts(against(onnx_chain(*steps), converted)) == ["same"]


@pytest.mark.parametrize("case", [name for name in RIGHT if name.startswith(("a pad", "a quant"))])
def test_either_model_may_be_the_original(against, case):
    steps, converted = RIGHT[case]
    assert verdicts(against(converted, onnx_chain(*steps))) == ["same"]


WRONG = {
    "moved windows": (
        [maximum(3, 2, 1)],
        tflite_pool("MAX_POOL_2D", (1, 4, 4, 3), **SAME_3X3),
        ("geometry", "--pad same", "-inf"),
    ),
    "moved windows, quantised": (
        [average(3, 2, 1)],
        tflite_pool("AVERAGE_POOL_2D", (1, 4, 4, 3), dtype="INT8", quant=(0.02, 3), **SAME_3X3),
        ("geometry", "--pad same", "multiply"),
    ),
    "a missing factor": (
        [average(3, 2, 1)],
        tflite_padded_pool("AVERAGE_POOL_2D"),
        ("geometry", "--divisor", "multiply"),
    ),
    "a needless factor": (
        [average(3, 2, 1, count_include_pad=1)],
        onnx_chain(pad(0), average(3, 2), step("Mul", CORRECTION)),
        ("geometry", "--divisor inside", "pad with zeros"),
    ),
    "a lost ceil": (
        [maximum(3, 2, ceil_mode=1)],
        onnx_chain(maximum(3, 2)),
        ("geometry", "without --ceil", "-inf"),
    ),
    "zeros before a max": (
        [step("Abs"), step("Neg"), maximum(3, 2, 1)],
        onnx_chain(step("Abs"), step("Neg"), pad(0), maximum(3, 2)),
        ("zero padding", "zeros", "-inf"),
    ),
    "a kept last window": (
        [maximum(3, 3, 1, ceil_mode=1)],
        onnx_chain(pad(-np.inf, after=3), maximum(3, 3)),
        ("kept last window", "beyond the input", "slice"),
    ),
    "another stride": ([maximum(2, 2)], onnx_chain(maximum(2, 1)), ("shape", "7x7", "stride")),
    "another operator": ([maximum(2, 2)], onnx_chain(average(2, 2)), ("unknown", "", "window")),
}


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_conversion_gets_its_cause_and_remedy(against, case):
    steps, converted, (cause, detail, remedy) = WRONG[case]
    (found,) = against(onnx_chain(*steps), converted)
    assert (found["verdict"], found["cause"]) == ("differs", cause)
    assert detail in found["detail"]
    assert remedy in found["remedy"]


def in_s8(*steps):
    return onnx_chain(dequantise(1, np.int8(0)), *steps, dtype="int8")


def in_large_u8(*steps):
    return onnx_chain(dequantise(1, np.uint8(0)), *steps, shape=(1, 8, 40, 40), dtype="uint8")


ROUNDED = in_s8(average(2, 2), quantise(1, np.int8(0)))
ARITHMETIC = {
    "truncating": (
        ROUNDED,
        in_s8(average(2, 2), step("Cast", to=onnx.TensorProto.INT8)),
        "nearest",
    ),
    "flooring": (
        ROUNDED,
        in_s8(average(2, 2), step("Sub", np.float32(3 / 8)), quantise(1, np.int8(0))),
        "nearest",
    ),
    "no magnitudes": (
        onnx_chain(windows("LpPool", 2, 2, p=1)),
        onnx_chain(average(2, 2), step("Mul", np.float32(4))),
        "absolute value",
    ),
    "overflow": (
        in_large_u8(step("GlobalAveragePool"), quantise(1, np.uint8(0))),
        in_large_u8(
            step("Cast", to=onnx.TensorProto.INT32),
            step("ReduceSum", np.array([2, 3])),
            step("Cast", to=onnx.TensorProto.UINT16),
            step("Cast", to=onnx.TensorProto.FLOAT),
            step("Div", np.float32(40 * 40)),
            quantise(1, np.uint8(0)),
        ),
        "wider type",
    ),
}


@pytest.mark.parametrize("cause", ARITHMETIC)
def test_wrong_arithmetic_gets_its_cause_and_remedy(against, cause):
    original, converted, remedy = ARITHMETIC[cause]
    (found,) = against(original, converted)
    assert (found["verdict"], found["cause"]) == ("differs", cause)
    assert remedy in found["remedy"]


@pytest.mark.parametrize("seed", range(8))
def test_a_small_wrong_output_is_not_taken_for_a_transposed_one(against, tmp_path, seed):
    np.save(tmp_path / "x.npy", np.random.default_rng(seed).standard_normal((1, 1, 6, 6)))
    ours, theirs = (onnx_chain(average(3, 2, p), shape=(1, 1, 6, 6)) for p in (1, [0, 0, 1, 1]))
    (found,) = against(ours, theirs, "--input", tmp_path / "x.npy")
    assert "--pad same" in found["detail"]


def test_the_share_and_the_largest_difference(against, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(192, dtype=np.float32).reshape(1, 3, 8, 8) % 2 + 9)
    converted = tflite_padded_pool("AVERAGE_POOL_2D")
    (found,) = against(onnx_chain(average(3, 2, 1)), converted, "--input", tmp_path / "x.npy")
    assert found["share"] == 7 / 16
    assert found["largest_difference"] == pytest.approx(9.5 * 5 / 9)  # The corner has 4 taps.


@pytest.mark.parametrize("zero_point", [np.int8(0), np.uint8(128)])
def test_the_same_integers_must_agree_to_the_bit(against, zero_point):
    def original(pool):
        pair = dequantise(0.25, zero_point), pool, quantise(0.25, zero_point)
        return onnx_chain(*pair, dtype=zero_point.dtype)

    def converted(code):
        return tflite_pool(code, (1, 4, 4, 3), dtype="INT8", quant=(0.25, 0))

    (found,) = against(original(average(2, 2)), converted("AVERAGE_POOL_2D"))
    assert (found["verdict"], found["largest_difference"]) == ("differs", 1)
    assert found["cause"] == "tie rule"
    assert verdicts(against(original(maximum(2, 2)), converted("MAX_POOL_2D"))) == ["same"]


def test_a_qdq_pair_runs_fused_as_it_does_for_users(against):
    """Only ONNX Runtime's integer kernel divides a last window by its whole size."""
    pool = average(3, 2, 1, ceil_mode=1, count_include_pad=1)
    pair = qdq(0.03, np.uint8(128))
    (found,) = against(onnx_chain(pool), onnx_chain(*pair, pool, *pair))
    assert "--divisor window" in found["detail"]


@pytest.mark.parametrize("readers", [1, 2])
def test_fetching_s8_activations_does_not_change_them(tmp_path, readers):
    pool = average(3, 2, 1, ceil_mode=1, count_include_pad=1)
    model = onnx.load_from_string(onnx_chain(*qdq(0.03, np.int8(3)), pool, *qdq(0.02, np.int8(0))))
    if readers == 2:
        model.graph.node.append(node("Tanh", ["t1"], ["other"]))
        model.graph.output.append(value("other"))
    onnx.save(model, tmp_path / "model.onnx")
    x = np.random.default_rng(0).standard_normal((1, 3, 8, 8), np.float32)
    plain = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(["t4"], {"x": x})[0]
    trace = Runner(tmp_path / "model.onnx", "onnx").run([x])
    np.testing.assert_array_equal(trace.tensors["t4"].real(), plain)


LATER = [step("Tanh"), average(3, 1, 1), convolution(3), maximum(2, 1)]
EARLIER_ERRORS = {
    "moved windows": (maximum(2, 1, [1, 1, 0, 0]), maximum(2, 1, [0, 0, 1, 1]), ["differs"]),
    "another size": (maximum(3, 2, ceil_mode=1), maximum(3, 2), ["differs"]),
    "other weights": (convolution(1), convolution(2), []),
    "a transpose": (step("Identity"), step("Transpose", perm=[0, 1, 3, 2]), []),
}


@pytest.mark.parametrize("case", EARLIER_ERRORS)
def test_an_earlier_error_is_not_blamed_on_later_pools(against, case):
    ours, theirs, first = EARLIER_ERRORS[case]
    found = against(onnx_chain(ours, *LATER), onnx_chain(theirs, *LATER))
    assert verdicts(found) == [*first, "same", "same"]


@pytest.mark.parametrize("case", ["moved windows", "other weights"])
def test_an_earlier_error_does_not_hide_a_later_one(against, case):
    ours, theirs, first = EARLIER_ERRORS[case]
    wrong = [LATER[0], average(3, 1, 1, count_include_pad=1), *LATER[2:]]
    found = against(onnx_chain(ours, *LATER), onnx_chain(theirs, *wrong))
    assert verdicts(found) == [*first, "differs", "same"]


@pytest.mark.parametrize("first", [average, maximum])
def test_a_pool_straight_after_a_wrong_one_keeps_its_own_partner(against, first):
    later = average(2, 1, [1, 1, 0, 0]), maximum(3, 1, 1), step("GlobalAveragePool")
    ours, theirs = (onnx_chain(first(3, 1, pads), *later) for pads in (1, [0, 0, 2, 2]))
    assert verdicts(against(ours, theirs)) == ["differs", "same", "same", "same"]


def maxima(sizes, moved, between, side):
    """Max pools in a row that keep the size. The one at `moved` has all its pads after."""
    steps = list(between)
    for place, size in enumerate(sizes):
        pads = [0, 0, size - 1, size - 1] if place == moved else size // 2
        steps += [maximum(size, 1, pads), *between]
    return onnx_chain(*steps, shape=(1, 3, side, side))


@pytest.mark.parametrize("between", [(), qdq(0.03, np.uint8(128))], ids=["float", "qdq"])
@pytest.mark.parametrize("side", [6, 8])
def test_like_pools_in_a_row_keep_their_order(against, between, side):
    found = against(*(maxima((3, 3, 3), moved, between, side) for moved in (None, 0)))
    assert verdicts(found) == ["differs", "same", "same"]
    outputs = [layer["converted_output"] for layer in found]
    assert outputs == sorted(set(outputs))


def test_a_wrong_pool_does_not_pass_by_taking_in_the_next(against):
    found = against(*(maxima((5, 5), moved, (), 4) for moved in (None, 0)))
    assert verdicts(found) == ["differs", "same"]


def test_branches_are_paired_by_values_and_not_by_order_or_name(against):
    def model(branches):
        nodes = []
        for name, (operator, pads) in zip("ab", branches, strict=True):
            nodes += [
                node(operator, ["x"], [f"{name}_in"]),
                node("MaxPool", [f"{name}_in"], [name], kernel_shape=[2, 2], pads=pads),
            ]
        return onnx_model([*nodes, node("Add", ["a", "b"], ["y"])], (1, 3, 8, 8))

    before, after = [1, 1, 0, 0], [0, 0, 1, 1]
    original = model([("Sin", before), ("Cos", after)])
    found = against(original, model([("Cos", after), ("Sin", after)]))
    assert verdicts(found) == ["differs", "same"]
    assert [layer["converted_output"] for layer in found] == ["b", "a"]


def test_values_settle_the_layout_of_a_cube(against):
    original = onnx_chain(maximum(2, 2), shape=(1, 6, 6, 6))
    converted = onnx_chain(step("Transpose", perm=[0, 3, 1, 2]), maximum(2, 2), shape=(1, 6, 6, 6))
    assert verdicts(against(original, converted)) == ["same"]


def test_a_pool_over_other_axes(against):
    def model(*between):
        return onnx_chain(maximum(2, 1), *between, step("GlobalAveragePool"), shape=(1, 6, 7, 7))

    found = against(model(), model(step("Transpose", perm=[0, 2, 3, 1])))
    assert [layer["cause"] for layer in found] == [None, "layout"]


def test_values_settle_which_of_two_like_inputs_is_which(against):
    def model(pooled, other):
        nodes = [
            node("Sub", [pooled, other], ["d"]),
            node("AveragePool", ["d"], ["p"], kernel_shape=[2, 2], pads=[1, 1, 0, 0]),
        ]
        return onnx_model(nodes, (1, 3, 8, 8), inputs=[value("z", (1, 3, 8, 8))])

    (found,) = against(model("x", "z"), model("z", "x"))
    assert (found["verdict"], found["converted_input"]) == ("same", "d")


@pytest.mark.parametrize("axes", [1, 3])
def test_one_and_three_spatial_axes(against, axes):
    def model(**attributes):
        return onnx_chain(average(3, 2, 1, axes, **attributes), shape=(2, 3, 7, 6, 5)[: axes + 2])

    assert verdicts(against(model(), model())) == ["same"]
    assert verdicts(against(model(), model(count_include_pad=1))) == ["differs"]


def test_a_layer_that_is_gone_is_unknown(against):
    (found,) = against(onnx_chain(maximum(2, 2)), onnx_chain(step("Tanh")))
    assert found["verdict"] == "unknown"
    assert "paired" in found["detail"]


def test_a_constant_input_proves_nothing(against, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((1, 3, 8, 8), np.float32))
    original, wrong = onnx_chain(maximum(2, 2)), onnx_chain(average(2, 2))
    (found,) = against(original, wrong, "--input", tmp_path / "x.npy")
    assert found["verdict"] == "unknown"
    assert "--input" in found["detail"]
