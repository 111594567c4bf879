"""ONNX Runtime, with its input and output bound beforehand."""

from functools import partial

import numpy as np
import onnx
import onnxruntime
from onnxruntime import GraphOptimizationLevel, OrtValue
from peers import ort

from runtimes.call import Call, Problem, placed, quantised, requantises, spatial

RUNTIME = ort.RUNTIME


def between_transposes(problem: Problem, x: np.ndarray) -> bytes:
    """Pools channels-last data with a channels-first node, as a converted model does."""
    model = onnx.load_from_string(ort.build_model(problem | {"channels_last": False}, {"x": x}))
    pool = model.graph.node.pop()
    pool.input[0], pool.output[0] = "planar_x", "planar_y"
    there, back = [0, x.ndim - 1, *range(1, x.ndim - 1)], [0, *range(2, x.ndim), 1]
    transpose = partial(onnx.helper.make_node, "Transpose")
    model.graph.node.extend(
        [
            transpose(["x"], ["planar_x"], perm=there),
            pool,
            transpose(["planar_y"], ["y"], perm=back),
        ]
    )
    return model.SerializeToString()


def build_model(problem: Problem, x: np.ndarray) -> bytes:
    average = problem["op"] == "avg"
    problem = problem | {"global": average and problem["whole"]}
    if average and x.itemsize == 1:
        return ort.build_model(quantised(problem), {"x": x})
    problem = {key: value for key, value in problem.items() if not key.endswith("_quant")}
    if not average:
        problem["divisor_rule"] = "inside"
    elif max(problem["dilation"]) == 1:
        problem["opset"] = 18  # From 19 on, AveragePool can dilate and has another kernel.
    if problem["channels_last"] and (x.itemsize > 1 or problem["indices"]):
        return between_transposes(problem, x)
    return ort.build_model(problem, {"x": x})


def as_planes(problem: Problem) -> Problem:
    """A channels-last problem of one channel, in the layout that floats need no transposes for."""
    shapes = {k: [problem[k][0], 1, *spatial(problem, k)] for k in ("shape", "output_shape")}
    return problem | shapes | {"channels_last": False}


def prepare(level: GraphOptimizationLevel, problem: Problem, x: np.ndarray) -> Call | None:
    if problem["dtype"] not in ("f32", "f16", "s8", "u8"):
        return None
    if requantises(problem) and problem["op"] == "max":
        return None
    if x.itemsize == 1 and problem["op"] == "avg" and max(problem["dilation"]) > 1:
        return None
    if problem["channels_last"] and x.shape[-1] == 1 and x.itemsize > 1:
        problem = as_planes(problem)
        x = x.reshape(problem["shape"])
    session = ort.open_session(build_model(problem, x), level)
    y = placed(problem["output_shape"], x.dtype, problem["offset"])
    binding = session.io_binding()
    binding.bind_ortvalue_input("x", OrtValue.ortvalue_from_numpy(x))
    binding.bind_ortvalue_output("y", OrtValue.ortvalue_from_numpy(y))
    if problem["indices"]:
        binding.bind_output("indices")
    # The public method wraps this one in checks that take longer than most layers.
    run = partial(session._sess.run_with_iobinding, binding._iobinding, onnxruntime.RunOptions())
    return Call(run, lambda _: y, borrowed=x)


WAYS = {
    "plain": partial(prepare, GraphOptimizationLevel.ORT_DISABLE_ALL),
    "optimised": partial(prepare, GraphOptimizationLevel.ORT_ENABLE_ALL),
}
