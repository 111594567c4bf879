"""Moves s8 QDQ pairs to u8, as ONNX Runtime does on x86 before it fuses them.

It does not move a tensor that is fetched. Without this, a run that fetches all of them would fuse
other layers than a plain run, and so give other values.
"""

import platform

import numpy as np
import onnx
from onnx import numpy_helper

from nnpool.report.against.trace import Array
from nnpool.report.onnx_graph import Scope, input_of

X86 = ("amd64", "i386", "i686", "x86", "x86_64")


def movable_tensors(graph: onnx.GraphProto, scope: Scope) -> dict[str, int]:
    """Those within an s8 pair that has a single use, each with its zero point."""
    if platform.machine().lower() not in X86:
        return {}
    outputs = {value.name for value in graph.output}
    found = {}
    for node in (node for node in graph.node if node.op_type == "QuantizeLinear"):
        name, readers = node.output[0], scope.readers[node.output[0]]
        if name in outputs or [reader.op_type for reader in readers] != ["DequantizeLinear"]:
            continue
        result = readers[0].output[0]
        zero, other = (scope.constant(input_of(each, 2)) for each in (node, readers[0]))
        if zero is None or other is None or zero.dtype != np.int8 or zero.size != 1:
            continue
        if np.array_equal(zero, other) and len(scope.readers[result]) + (result in outputs) == 1:
            found[name] = int(zero.item())
    return found


def move_to_unsigned(graph: onnx.GraphProto, zero_points: dict[str, int]) -> None:
    for name, zero_point in zero_points.items():
        moved = np.array(zero_point + 128, np.uint8)
        graph.initializer.append(numpy_helper.from_array(moved, f"{name}/nnpool_zero_point"))
    for node in graph.node:
        for name in zero_points.keys() & {*node.input[:1], *node.output}:
            node.input[2] = f"{name}/nnpool_zero_point"
            for attribute in node.attribute:
                if attribute.name == "output_dtype":
                    attribute.i = onnx.TensorProto.UINT8
    for value in graph.value_info:
        if value.name in zero_points:
            value.type.tensor_type.elem_type = onnx.TensorProto.UINT8


def signed_again(array: Array) -> Array:
    signed: Array = (array ^ np.uint8(128)).view(np.int8)
    return signed
