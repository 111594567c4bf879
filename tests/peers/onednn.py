"""oneDNN's pooling primitive, through its C API. ONEDNN_LIBRARY names libdnnl.so."""

import contextlib
import ctypes
import os
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p

import numpy as np

from peers.draw import channels_first, extents, in_layout

# The dialect is what oneDNN gives on AVX2. Its choice of kernel depends on the instruction set.
os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
DNNL = ctypes.CDLL(os.environ["ONEDNN_LIBRARY"])
DNNL.dnnl_version.restype = ctypes.POINTER(c_int * 3)
RUNTIME = "oneDNN {}.{}.{}".format(*DNNL.dnnl_version().contents)

# From dnnl_types.h
CPU, IN_ORDER, FORWARD_INFERENCE, ARG_SRC, ARG_DST = 1, 1, 96, 1, 17
TYPES = {"float32": 3, "int8": 5, "uint8": 6}
ALGORITHMS = {None: 0x1FF, "window": 0x2FF, "inside": 0x3FF}  # By divisor rule; max has none.


class Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


def draw_problem(draw, _dialect):
    geometry, sizes = draw.windows(draw.axes(), "any", dilated=draw.chance(0.15))
    problem = {"op": "max", "channels_last": draw.chance(0.5), **geometry}
    dtype = "float32" if draw.chance(0.1) else draw.choice(("int8", "uint8"))
    if draw.chance(0.85):
        problem |= {"op": "avg", "divisor_rule": draw.choice(("inside", "window"))}
    if dtype == "float32":
        problem["ordered"] = True
    elif problem.get("divisor_rule") != "window":  # oneDNN counts padding as a stored 0.
        problem["input_quant"] = draw.quant(dtype)
    return problem, [draw.tensor(problem, sizes, dtype)]


def defect(_problem, _x):
    return None


def call(name, *arguments):
    status = getattr(DNNL, f"dnnl_{name}")(*arguments)
    assert status == 0, f"dnnl_{name} returned {status}"


def dims(values):
    return (c_int64 * 12)(*values)


class Objects(contextlib.ExitStack):
    """Makes oneDNN's objects, and destroys them on leaving."""

    def make(self, kind, *arguments, by=None):
        handle = c_void_p()
        call(by or f"{kind}_create", byref(handle), *arguments)
        self.callback(call, f"{kind}_destroy", handle)
        return handle

    def describe(self, array):
        strides = dims(stride // array.itemsize for stride in array.strides)
        layout = array.ndim, dims(array.shape), TYPES[array.dtype.name], strides
        return self.make("memory_desc", *layout, by="memory_desc_create_with_strides")


def blank_output(problem, x):
    pads = np.add(problem["pad_before"], problem["pad_after"])
    sizes = (x.shape[2:] + pads - extents(problem)) // problem["stride"] + 1
    return in_layout(problem, np.zeros((*x.shape[:2], *sizes), x.dtype))


def run(problem, inputs):
    x = channels_first(problem, inputs[0])
    output = blank_output(problem, x)
    y = channels_first(problem, output)
    gaps = [d - 1 for d in problem["dilation"]]
    axes = problem["stride"], problem["window"], gaps, problem["pad_before"], problem["pad_after"]
    with Objects() as objects:
        engine = objects.make("engine", CPU, c_size_t(0))
        stream = objects.make("stream", engine, IN_ORDER)
        source, target = objects.describe(x), objects.describe(y)
        pooling = objects.make(
            "primitive_desc",
            *(engine, FORWARD_INFERENCE, ALGORITHMS[problem.get("divisor_rule")], source, target),
            *(*map(dims, axes), None),
            by="pooling_forward_primitive_desc_create",
        )
        arguments = (Argument * 2)(
            (ARG_SRC, objects.make("memory", source, engine, c_void_p(x.ctypes.data))),
            (ARG_DST, objects.make("memory", target, engine, c_void_p(y.ctypes.data))),
        )
        call("primitive_execute", objects.make("primitive", pooling), stream, 2, arguments)
        call("stream_wait", stream)
    return [output]
