"""ONNX Runtime's CPU provider, on models of one node."""

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from peers.draw import channels_first, extents

RUNTIME = f"ONNX Runtime {onnxruntime.__version__}"
CONTRIB = "com.microsoft"
AUTO_PAD = {"same": "SAME_UPPER", "same-lower": "SAME_LOWER"}


def draw_windows(draw, problem, dilated):
    same = draw.chance(0.2)
    geometry, sizes = draw.windows(draw.axes(), "none" if same else "any", dilated)
    problem |= geometry
    if same:
        problem["padding"] = draw.choice([*AUTO_PAD])
    else:
        problem["ceil"] = draw.chance(0.3)
    return sizes


def draw_average(draw):
    dtype = draw.choice(("int8", "uint8"))
    problem = {"op": "avg", "channels_last": draw.chance(0.5), **draw.requant(dtype)}
    if draw.chance(0.25):
        problem["global"] = True
        sizes = draw.plane(draw.axes())
    else:
        sizes = draw_windows(draw, problem, dilated=False)
        problem["divisor_rule"] = draw.choice(("inside", "window"))
    return problem, [draw.tensor(problem, sizes, dtype)]


def draw_problem(draw, _dialect):
    if draw.chance(0.75):
        return draw_average(draw)
    problem = {"op": draw.choice(("max",) * 5 + ("avg", "avg", "unpool")), "channels_last": False}
    if problem["op"] == "unpool":
        return problem, draw.unpooling(problem, whole_tensor=True)
    sizes = draw_windows(draw, problem, dilated=draw.chance(0.3))
    if problem["op"] == "avg":
        problem |= {"ordered": True, "divisor_rule": draw.choice(("inside", "padded"))}
        return problem, [draw.tensor(problem, sizes, "float32")]
    dtype = draw.choice(("int8", "uint8", "float32"))
    problem["indices"] = draw.chance(0.5)
    problem["channels_last"] = dtype != "float32" and not problem["indices"] and draw.chance(0.5)
    return problem, [draw.tensor(problem, sizes, dtype)]


def defect(problem, x):
    if "padding" not in problem:
        return None
    if extents(problem) != problem["window"]:
        return "SAME padding ignores dilation"
    sizes = np.array(channels_first(problem, x).shape[2:])
    unread = max((sizes - 1) % problem["stride"] + 1 - problem["window"])
    # One unread pixel only makes the pad after it negative, which plain float max alone refuses.
    strict = problem["op"] == "max" and x.dtype == np.float32 and not problem["indices"]
    if unread > (0 if strict else 1):
        return "SAME padding turns negative where a stride leaves input unread"
    return None


def attributes(problem):
    if problem.get("global"):
        return {}
    found = {"kernel_shape": problem["window"], "strides": problem["stride"]}
    if "padding" in problem:
        found["auto_pad"] = AUTO_PAD[problem["padding"]]
    else:
        found["pads"] = problem["pad_before"] + problem["pad_after"]
    if max(problem["dilation"]) > 1:
        found["dilations"] = problem["dilation"]
    if problem.get("ceil"):
        found["ceil_mode"] = 1
    if problem.get("divisor_rule", "inside") != "inside":
        found["count_include_pad"] = 1
    return found


def operator(problem):
    """Its name, with the domain and attributes that go with it."""
    if "input_quant" in problem:
        name = "QLinearGlobalAveragePool" if problem.get("global") else "QLinearAveragePool"
        return name, {"domain": CONTRIB, "channels_last": int(problem["channels_last"])}
    if problem.get("global"):
        return "GlobalAveragePool", {}
    if problem["channels_last"]:
        return "NhwcMaxPool", {"domain": CONTRIB}
    return {"max": "MaxPool", "avg": "AveragePool", "unpool": "MaxUnpool"}[problem["op"]], {}


def build_model(problem, feeds):
    constants = {}
    for side in ("input_quant", "output_quant"):
        if side in problem:
            constants[f"{side}_scale"] = np.array(problem[side][0], np.float32)
            constants[f"{side}_zero"] = np.array(problem[side][1], feeds["x"].dtype)
    name, extra = operator(problem)
    outputs = ["y", "indices"] if problem.get("indices") else ["y"]
    node = helper.make_node(name, [*feeds, *constants], outputs, **extra, **attributes(problem))
    inputs = [
        helper.make_tensor_value_info(key, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for key, a in feeds.items()
    ]
    graph = helper.make_graph(
        [node],
        "pool",
        inputs,
        [*map(helper.make_empty_tensor_value_info, outputs)],
        [numpy_helper.from_array(array, key) for key, array in constants.items()],
    )
    opsets = [helper.make_opsetid("", problem.get("opset", 22)), helper.make_opsetid(CONTRIB, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()


def open_session(model, level=onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = level
    options.log_severity_level = 3  # Shape inference warns where it keeps a last ceil window.
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def run(problem, inputs):
    feeds = dict(zip(("x", "where"), inputs, strict=False))
    return open_session(build_model(problem, feeds)).run(None, feeds)
