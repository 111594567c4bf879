"""Runs a TFLite model on LiteRT, with its default delegate, and fetches its activations."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from nnpool.report import tflite_graph
from nnpool.report import tflite_schema as schema
from nnpool.report.against.roles import role_of
from nnpool.report.against.trace import Array, Port, Step, Tensor, Trace, live_steps
from nnpool.report.layer import TensorId
from nnpool.report.problem import Quant

OUTPUTS_FIELD = 8  # Its place in the vtable of a SubGraph.
UNREADABLE = ("string", "resource", "variant", "int4")


class Session:
    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        graph = tflite_graph.unpack(content)[0]
        self.inputs = [tensor.index for tensor in graph.inputs]
        self.steps = live_steps([step_of(op) for op in graph.operators], [*self.inputs])
        written = [int(index) for step in self.steps for index in step.outputs]
        fetched = [graph.tensors[index] for index in (*self.inputs, *written)]
        self.labels = {t.index: (t.name, quant_of(t)) for t in fetched if t.dtype not in UNREADABLE}
        self.interpreter = Interpreter(model_content=with_outputs(content, written))
        details = self.interpreter.get_input_details()
        self.ports = [port_of(t, d["dtype"]) for t, d in zip(graph.inputs, details, strict=True)]

    def run(self, inputs: Sequence[Array]) -> Trace:
        for details, array in zip(self.interpreter.get_input_details(), inputs, strict=True):
            if tuple(details["shape"]) != array.shape:
                self.interpreter.resize_tensor_input(details["index"], array.shape)
        self.interpreter.allocate_tensors()
        for index, array in zip(self.inputs, inputs, strict=True):
            self.interpreter.set_tensor(index, array)
        self.interpreter.invoke()
        tensors: dict[TensorId, Tensor] = {}
        for index, (name, quant) in self.labels.items():
            array = self.interpreter.get_tensor(index)
            if array.dtype.kind in "fiu":
                tensors[index] = Tensor(name, array, quant if array.dtype.kind != "f" else None)
        return Trace(self.steps, tensors)


def with_outputs(content: bytes, outputs: list[int]) -> bytes:
    """Appends a new list of outputs, and points the main subgraph at it.

    LiteRT's own way to preserve all tensors would turn off the delegate that users get.
    """
    table = schema.Model.GetRootAs(content).Subgraphs(0)._tab
    if not table.Offset(OUTPUTS_FIELD):
        raise ValueError("it has no outputs")
    field = table.Pos + table.Offset(OUTPUTS_FIELD)
    gap = bytes(-len(content) % 4)
    pointer = struct.pack("<I", len(content) + len(gap) - field)
    vector = struct.pack(f"<I{len(outputs)}i", len(outputs), *outputs)
    old = memoryview(content)
    return b"".join((old[:field], pointer, old[field + 4 :], gap, vector))


def quant_of(tensor: tflite_graph.Tensor) -> Quant | None:
    return tensor.quants[0] if len(set(tensor.quants)) == 1 and tensor.quants[0][0] > 0 else None


def step_of(op: tflite_graph.Operator) -> Step:
    inputs, outputs = (tuple(t.index for t in side) for side in (op.inputs, op.outputs))
    return Step(role_of(op.name), inputs, outputs)


def port_of(tensor: tflite_graph.Tensor, scalar_type: type[Any]) -> Port:
    name, dtype = tensor.name or f"tensor{tensor.index}", np.dtype(scalar_type)
    shape = tuple(
        size if size >= 0 else f"{name}:{axis}" if axis else "batch"
        for axis, size in enumerate(tensor.signature)
    )
    quant = quant_of(tensor) if dtype.kind in "iu" else None
    return Port(name, shape, dtype, quant, dtype, next(iter(tensor.stored_shape), 1))
