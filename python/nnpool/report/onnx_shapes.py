"""The type and shape of every tensor, from ONNX's inference on a copy that it can understand."""

from collections.abc import Iterator
from copy import deepcopy

import onnx
from onnx import helper, shape_inference

from nnpool.report.layer import Dims, Shape, decoded, symbols
from nnpool.report.onnx_graph import MICROSOFT, attributes, domain, graphs

Types = dict[str, onnx.TypeProto]

FIRST = slice(1)
# ONNX Runtime's own operators: a standard one with the same output shape, and the inputs it takes.
STAND_INS = {
    "BiasGelu": ("Identity", FIRST),
    "DequantizeLinear": ("DequantizeLinear", slice(3)),
    "FastGelu": ("Identity", FIRST),
    "FusedConv": ("Conv", slice(2)),
    "FusedGemm": ("Gemm", slice(2)),
    "Gelu": ("Identity", FIRST),
    "NhwcMaxPool": ("MaxPool", FIRST),
    "QGemm": ("Gemm", slice(0, 4, 3)),
    "QLinearAdd": ("Add", slice(0, 4, 3)),
    "QLinearAveragePool": ("AveragePool", FIRST),
    "QLinearConcat": ("Concat", slice(2, None, 3)),
    "QLinearConv": ("QLinearConv", slice(None)),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", FIRST),
    "QLinearLeakyRelu": ("Identity", FIRST),
    "QLinearMul": ("Mul", slice(0, 4, 3)),
    "QLinearSigmoid": ("Identity", FIRST),
    "QLinearSoftmax": ("Identity", FIRST),
    "QuantizeLinear": ("QuantizeLinear", slice(3)),
    "QuickGelu": ("Identity", FIRST),
}


def is_channels_last(node: onnx.NodeProto) -> bool:
    return node.op_type == "NhwcMaxPool" or bool(attributes(node).get("channels_last"))


def infer(original: onnx.ModelProto, dims: Dims) -> tuple[list[Types], list[Shape]]:
    """The types in each of graphs(), and the shapes of the model's inputs."""
    model = deepcopy(original)
    inputs = set_sizes(model, dims)
    for graph in reversed(list(graphs(model.graph))):
        nodes = [new for node in graph.node for new in stand_in(deepcopy(node))]
        del graph.node[:]
        graph.node.extend(nodes)
    # Stored shapes go stale when an input is edited, so they only fill the gaps of inference.
    stored = [take_stored_shapes(graph) for graph in graphs(model.graph)]
    types = run_inference(model)
    if not symbols(inputs):
        for graph, values, found in zip(graphs(model.graph), stored, types, strict=True):
            restore(graph, [value for value in values if not is_complete(found.get(value.name))])
        types = run_inference(model)
    return types, inputs


def is_known(dim: onnx.TensorShapeProto.Dimension) -> bool:
    return dim.HasField("dim_value") and dim.dim_value >= 0


def is_complete(kind: onnx.TypeProto | None) -> bool:
    if kind is None or not kind.tensor_type.HasField("shape"):
        return False
    return all(map(is_known, kind.tensor_type.shape.dim))


def set_sizes(model: onnx.ModelProto, dims: Dims) -> list[Shape]:
    inputs = []
    for value in model.graph.input:
        shape: list[int | str] = []
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            name = decoded(dim.dim_param).strip("?") or f"{decoded(value.name)}:{axis}"
            size = dim.dim_value if is_known(dim) else dims.size(name)
            if isinstance(size, int):
                dim.dim_value = size
            else:
                dim.ClearField("dim_value")
            shape.append(size)
        inputs.append(tuple(shape))
    for graph in graphs(model.graph):
        for value in (*graph.input, *graph.value_info, *graph.output):
            for dim in value.type.tensor_type.shape.dim:
                if dims.has(name := decoded(dim.dim_param)):
                    dim.dim_value = int(dims.size(name))
    return inputs


def take_stored_shapes(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    stored = [deepcopy(value) for value in (*graph.value_info, *graph.output)]
    del graph.value_info[:]
    for value in graph.output:
        value.ClearField("type")
    return stored


def restore(graph: onnx.GraphProto, stored: list[onnx.ValueInfoProto]) -> None:
    outputs = {value.name: value for value in graph.output}
    for value in stored:
        (outputs[value.name] if value.name in outputs else graph.value_info.add()).CopyFrom(value)


def run_inference(model: onnx.ModelProto) -> list[Types]:
    inferred = shape_inference.infer_shapes(model, data_prop=True)
    return [types_in(graph) for graph in graphs(inferred.graph)]


def types_in(graph: onnx.GraphProto) -> Types:
    values = (*graph.output, *graph.value_info, *graph.input)
    types = {t.name: helper.make_tensor_type_proto(t.data_type, t.dims) for t in graph.initializer}
    return types | {value.name: value.type for value in values if value.HasField("type")}


def stand_in(node: onnx.NodeProto) -> Iterator[onnx.NodeProto]:
    channels_last = False
    if domain(node) == MICROSOFT and node.op_type in STAND_INS:
        channels_last = is_channels_last(node)
        node.op_type, taken = STAND_INS[node.op_type]
        node.input[:] = node.input[taken]
        node.domain = ""
    if node.op_type in ("MaxPool", "AveragePool", "LpPool"):
        replace_ceil_mode(node)
    if not channels_last:
        yield node
        return
    axes = len(attributes(node).get("kernel_shape", "hw"))
    source, result = node.input[0], node.output[0]
    node.input[0], node.output[0] = f"{result} (input)", f"{result} (output)"
    to_first, to_last = [0, axes + 1, *range(1, axes + 1)], [0, *range(2, axes + 2), 1]
    yield helper.make_node("Transpose", [source], [node.input[0]], perm=to_first)
    yield node
    yield helper.make_node("Transpose", [node.output[0]], [result], perm=to_last)


def replace_ceil_mode(node: onnx.NodeProto) -> None:
    """Before opset 22, inference keeps a last window beyond the input, which runtimes drop.

    End pads give the layers that follow their real input in every opset.
    """
    given = attributes(node)
    if not given.get("ceil_mode"):
        return
    drop_attributes(node, "ceil_mode")
    if given.get("auto_pad", "").startswith("SAME"):  # That alone sets the size.
        return
    window = given.get("kernel_shape", [])
    axes = len(window)
    pads = given.get("pads", [0] * 2 * axes)
    steps = (given.get("strides", [1] * axes), given.get("dilations", [1] * axes))
    per_axis = zip(window, pads[axes:], *steps, strict=False)
    after = [min(pad + stride - 1, (taps - 1) * step) for taps, pad, stride, step in per_axis]
    drop_attributes(node, "auto_pad", "pads")
    node.attribute.add(name="pads", type=onnx.AttributeProto.INTS, ints=pads[:axes] + after)


def drop_attributes(node: onnx.NodeProto, *names: str) -> None:
    kept = [deepcopy(a) for a in node.attribute if a.name not in names]
    del node.attribute[:]
    node.attribute.extend(kept)
