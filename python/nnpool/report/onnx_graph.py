"""Loads an ONNX model without its weights, and finds tensors in its nested graphs."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, inliner, numpy_helper

from nnpool.report import external_data
from nnpool.report.layer import FileError, decoded

MICROSOFT = "com.microsoft"
LARGEST_PARAMETER = 1024  # A tensor with more elements is a weight, not a shape or a scale.


def load(content: bytes, folder: Path) -> onnx.ModelProto:
    model = onnx.load_model_from_string(content)
    imported = {domain(entry) for entry in model.opset_import}
    used = {domain(node) for graph in graphs(model.graph) for node in graph.node}
    # A file that is cut between two fields still parses. The imports follow the graph.
    if not model.HasField("graph") or not imported or used - imported:
        raise FileError("not a whole ONNX model: its graph or an operator set is missing")
    for tensor in tensors_in(model):
        if is_weight(tensor):
            tensor.ClearField("raw_data")
            tensor.ClearField("float_data")
    if model.functions:
        model = inliner.inline_local_functions(model)
    for tensor in tensors_in(model):
        if external_data.is_external(tensor) and not is_weight(tensor):
            external_data.read_into(tensor, folder)
    return model


def tensors_in(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    for graph in graphs(model.graph):
        yield from graph.initializer
        yield from (a.t for node in graph.node for a in node.attribute if a.HasField("t"))


def is_weight(tensor: onnx.TensorProto) -> bool:
    return prod(tensor.dims) > LARGEST_PARAMETER


def domain(item: onnx.NodeProto | onnx.OperatorSetIdProto) -> str:
    return "" if item.domain == "ai.onnx" else decoded(item.domain)


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    """Those that are numbers, lists of whole numbers, or text."""
    kinds = onnx.AttributeProto
    plain = (a for a in node.attribute if a.type in (kinds.INT, kinds.INTS, kinds.STRING))
    values = {decoded(a.name): helper.get_attribute_value(a) for a in plain}
    values |= {decoded(a.name): a.f for a in node.attribute if a.type == kinds.FLOAT}
    return {name: decoded(v) if isinstance(v, bytes) else v for name, v in values.items()}


def input_of(node: onnx.NodeProto, index: int) -> str:
    """Empty for an optional input that is left out."""
    return node.input[index] if index < len(node.input) else ""


def subgraphs(node: onnx.NodeProto) -> Iterator[tuple[str, onnx.GraphProto]]:
    for attribute in node.attribute:
        for graph in [attribute.g] if attribute.HasField("g") else attribute.graphs:
            yield decoded(attribute.name), graph


def graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """A graph and all within it, each before its own subgraphs."""
    yield graph
    for node in graph.node:
        for _, inner in subgraphs(node):
            yield from graphs(inner)


class Scope:
    """The tensors that the nodes of one graph can see."""

    def __init__(
        self, graph: onnx.GraphProto, types: dict[str, onnx.TypeProto], outer: "Scope | None"
    ) -> None:
        sources: dict[str, onnx.NodeProto | onnx.TensorProto | None]
        sources = {value.name: None for value in graph.input}
        sources |= {tensor.name: tensor for tensor in graph.initializer}
        sources |= {name: node for node in graph.node for name in node.output if name}
        self.types: ChainMap[str, onnx.TypeProto]
        self.types = outer.types.new_child(types) if outer else ChainMap(types)
        self.sources: ChainMap[str, onnx.NodeProto | onnx.TensorProto | None]
        self.sources = outer.sources.new_child(sources) if outer else ChainMap(sources)
        self.stored_types = {value.name: value.type for value in (*graph.value_info, *graph.output)}
        self.readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in graph.node:
            for name in node.input:
                self.readers[name].append(node)

    def producer(self, name: str, operator: str) -> onnx.NodeProto | None:
        node = self.sources.get(name)
        return node if isinstance(node, onnx.NodeProto) and node.op_type == operator else None

    def origin(self, name: str, through: tuple[str, ...]) -> str:
        """The tensor from which a chain of those operators makes this one."""
        seen = set()
        while isinstance(node := self.sources.get(name), onnx.NodeProto):
            if node.op_type not in through:
                break
            if name in seen:
                raise ValueError("its graph has a cycle")
            seen.add(name)
            name = node.input[0]
        return name

    def constant(self, name: str) -> NDArray[Any] | None:
        """Its values in order, but not always in its shape."""
        name = self.origin(name, ("Identity", "Reshape"))
        source = self.sources.get(name)
        if node := self.producer(name, "Constant"):
            source = helper.get_attribute_value(node.attribute[0])
            if not isinstance(source, onnx.TensorProto):
                return np.array(source)
        if not isinstance(source, onnx.TensorProto) or is_weight(source):
            return None
        external_data.require_read(source)
        return numpy_helper.to_array(source)
