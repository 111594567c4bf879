"""Loads an ONNX model without its weights, and finds tensors in its nested graphs."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import external_data_helper, helper, inliner, numpy_helper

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
    for graph in graphs(model.graph):
        held = [a.t for node in graph.node for a in node.attribute if a.HasField("t")]
        for tensor in (*graph.initializer, *held):
            keep_if_parameter(tensor, folder)
    return inliner.inline_local_functions(model) if model.functions else model


def keep_if_parameter(tensor: onnx.TensorProto, folder: Path) -> None:
    if prod(tensor.dims) > LARGEST_PARAMETER:
        tensor.ClearField("raw_data")
        tensor.ClearField("float_data")
    elif external_data_helper.uses_external_data(tensor):
        with suppress(OSError, ValueError, onnx.checker.ValidationError):
            external_data_helper.load_external_data_for_tensor(tensor, str(folder))
            tensor.data_location = onnx.TensorProto.DEFAULT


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
        self.readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in graph.node:
            for name in node.input:
                self.readers[name].append(node)

    def producer(self, name: str, operator: str) -> onnx.NodeProto | None:
        node = self.sources.get(name)
        return node if isinstance(node, onnx.NodeProto) and node.op_type == operator else None

    def constant(self, name: str) -> NDArray[Any] | None:
        """Its values in order, but not always in its shape."""
        source = self.sources.get(name)
        if node := self.producer(name, "Identity") or self.producer(name, "Reshape"):
            return self.constant(node.input[0])
        if node := self.producer(name, "Constant"):
            source = helper.get_attribute_value(node.attribute[0])
            if not isinstance(source, onnx.TensorProto):
                return np.array(source)
        if not isinstance(source, onnx.TensorProto) or prod(source.dims) > LARGEST_PARAMETER:
            return None
        absent = external_data_helper.uses_external_data(source)
        return None if absent else numpy_helper.to_array(source)
