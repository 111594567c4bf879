"""Every pooling node test of the onnx package, on every instruction set."""

import functools
import importlib
import pkgutil

import nnpool
import numpy as np
import onnx
import pytest
from onnx.backend.test.case import node as node_tests
from peers import library

# For each operator: nnpool's, and the number of tests in the pinned package.
OPERATORS = {
    "AveragePool": ("avg", 24),
    "GlobalAveragePool": ("avg", 2),
    "GlobalLpPool": ("lp", 3),
    "GlobalMaxPool": ("max", 3),
    "LpPool": ("lp", 8),
    "MaxPool": ("max", 19),
    "MaxUnpool": ("unpool", 4),
}
MAX_RANK = 5
AUTO_PAD = {b"VALID": "valid", b"SAME_UPPER": "same", b"SAME_LOWER": "same-lower"}
COUNTS_OVERHANG = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"


@functools.cache
def cases_of(operator):
    """Importing an operator's module makes its tests. The public loader imports every module."""
    importlib.import_module(f"{node_tests.__name__}.{operator.lower()}")
    return [c for c in node_tests._NodeTestCases if c.model.graph.node[0].op_type == operator]


def translate(node):
    """The node as a problem, and whether its indices are column-major."""
    given = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    problem = {"op": OPERATORS[node.op_type][0], "dialect": "onnx", "channels_last": False}
    if problem["op"] == "lp":
        problem["p"] = given.pop("p", 2)
    if node.op_type.startswith("Global"):
        problem["global"] = True
    else:
        axes = len(given["kernel_shape"])
        pads = given.pop("pads", [0] * 2 * axes)
        problem |= {
            "window": given.pop("kernel_shape"),
            "stride": given.pop("strides", [1] * axes),
            "dilation": given.pop("dilations", [1] * axes),
            "pad_before": pads[:axes],
            "pad_after": pads[axes:],
            "ceil": given.pop("ceil_mode", 0),
            "indices": len(node.output) == 2,
        }
    if "auto_pad" in given:
        problem["padding"] = AUTO_PAD[given.pop("auto_pad")]
    if given.pop("count_include_pad", 0):
        problem["divisor_rule"] = "padded"
    column_major = given.pop("storage_order", 0)
    assert not given, "an attribute would be ignored"
    return problem, column_major


def to_column_major(indices, shape):
    batch, channel, *place = np.unravel_index(indices, shape)
    return np.ravel_multi_index((batch, channel, *place[::-1]), (*shape[:2], *shape[:1:-1]))


def unpool_four_axes(problem, x, indices, isa):
    """nnpool has three spatial axes. Indices are flat, so the outer two can be merged."""
    assert not any(problem["pad_before"] + problem["pad_after"])
    sizes = (np.array(x.shape[2:]) - 1) * problem["stride"] + problem["window"]
    merged = {"op": "unpool", "channels_last": False}
    merged["output_size"] = [sizes[0] * sizes[1], *sizes[2:]]
    inputs = [a.reshape(*x.shape[:2], -1, *x.shape[4:]) for a in (x, indices)]
    return [library.pool(merged, inputs, isa)[0].reshape(*x.shape[:2], *sizes)]


def run(case, isa):
    problem, column_major = translate(case.model.graph.node[0])
    inputs = case.data_sets[0][0]
    if case.name == COUNTS_OVERHANG:
        problem["divisor_rule"] = "window"
    if len(inputs) == 3:
        *inputs, shape = inputs
        problem["output_size"] = shape[2:].tolist()
    if inputs[0].ndim > MAX_RANK:
        return unpool_four_axes(problem, *inputs, isa)
    outputs = library.pool(problem, inputs, isa)
    if column_major:
        outputs[1] = to_column_major(outputs[1], inputs[0].shape)
    return outputs


def test_no_pooling_operator_or_test_is_missed():
    shipped = {name for _, name, _ in pkgutil.iter_modules(node_tests.__path__) if "pool" in name}
    assert shipped == {operator.lower() for operator in OPERATORS}
    assert {name: (op, len(cases_of(name))) for name, (op, _) in OPERATORS.items()} == OPERATORS


@pytest.mark.parametrize("isa", nnpool.ISAS)
@pytest.mark.parametrize(
    ("operator", "number"), [(name, i) for name, (_, n) in OPERATORS.items() for i in range(n)]
)
def test_node(operator, number, isa):
    case = cases_of(operator)[number]
    ((_, expected),) = case.data_sets
    exact = OPERATORS[operator][0] in ("max", "unpool")
    rtol, atol = (0, 0) if exact else (case.rtol, case.atol)
    for ours, theirs in zip(run(case, isa), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol, atol, err_msg=case.name, strict=True)


def test_one_expected_output_counts_pads_that_the_node_lacks():
    """count_include_pad counts pad pixels. This node has none, yet its last windows are divided
    by the taps that ceil_mode hangs over the edge too. onnx 1.21 did not count those."""
    (case,) = (c for c in cases_of("AveragePool") if c.name == COUNTS_OVERHANG)
    problem, _ = translate(case.model.graph.node[0])
    (([x], [expected]),) = case.data_sets
    assert not any(problem["pad_before"] + problem["pad_after"])

    taps = x[0, 0, 0:9:2, 0:9:2, 24::2]  # Of output (0, 0, 8): 100 of the window's 125.
    (ours,) = library.pool(problem, [x], "portable")
    assert ours[0, 0, 0, 0, 8] == pytest.approx(taps.sum() / 100, rel=case.rtol)
    assert expected[0, 0, 0, 0, 8] == pytest.approx(taps.sum() / 125, rel=case.rtol)
