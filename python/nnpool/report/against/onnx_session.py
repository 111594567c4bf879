"""Runs an ONNX model on ONNX Runtime, and fetches its activations."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, inliner

from nnpool.report import onnx_graph
from nnpool.report.against.onnx_unsigned import movable_tensors, move_to_unsigned, signed_again
from nnpool.report.against.roles import Role, role_of
from nnpool.report.against.trace import Array, Port, Step, Tensor, Trace, live_steps
from nnpool.report.layer import FileError, TensorId, decoded
from nnpool.report.onnx_graph import Scope, attributes, input_of
from nnpool.report.onnx_quantisation import quant_of
from nnpool.report.onnx_shapes import is_known
from nnpool.report.problem import Quant

WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
FATAL_ONLY = 4


class Session:
    def __init__(self, path: Path) -> None:
        self.read_graph(path)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = FATAL_ONLY
        options.enable_cpu_mem_arena = False
        options.add_session_config_entry(WEIGHTS_FOLDER, str(path.parent))
        content = with_outputs(path, self.fetched, self.moved)
        self.session = onnxruntime.InferenceSession(
            content, options, ["CPUExecutionProvider"], enable_fallback=False
        )

    def read_graph(self, path: Path) -> None:
        """Keeps nothing of the parsed file, so that its weights are freed."""
        graph = onnx_graph.load(path.read_bytes(), path.parent).graph
        scope = Scope(graph, {}, None)
        weights = {tensor.name for tensor in graph.initializer}
        self.ports = [port_of(value, scope) for value in graph.input if value.name not in weights]
        inputs: list[TensorId] = [port.name for port in self.ports]
        self.steps = live_steps([step_of(node) for node in graph.node], inputs)
        self.quants = quants_of(graph, scope, self.steps)
        self.twins = integer_twins(graph, scope)
        live = {name for step in self.steps for name in step.outputs}
        self.moved = {k: zero for k, zero in movable_tensors(graph, scope).items() if k in live}
        written = (str(name) for step in self.steps for name in step.outputs)
        self.fetched = [name for name in written if name not in self.twins]

    def run(self, inputs: Sequence[Array]) -> Trace:
        feeds = {port.name: array for port, array in zip(self.ports, inputs, strict=True)}
        results = self.session.run(self.fetched, feeds) if self.fetched else []
        arrays = feeds | dict(zip(self.fetched, results, strict=True))
        arrays |= {name: signed_again(arrays[name]) for name in self.moved}
        tensors: dict[TensorId, Tensor] = {
            name: Tensor(name, array, self.quants.get(name) if array.dtype.kind in "iu" else None)
            for name, array in arrays.items()
            if isinstance(array, np.ndarray) and array.dtype.kind in "fiu"
        }
        tensors |= {name: tensors[twin] for name, twin in self.twins.items() if twin in tensors}
        return Trace(self.steps, tensors)


def with_outputs(path: Path, names: list[str], moved: dict[str, int]) -> bytes:
    model = onnx.load_model_from_string(path.read_bytes())
    if model.functions:
        model = inliner.inline_local_functions(model)
    move_to_unsigned(model.graph, moved)
    present = {value.name for value in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in names if n not in present)
    content: bytes = model.SerializeToString()
    return content


def port_of(value: onnx.ValueInfoProto, scope: Scope) -> Port:
    name, tensor = decoded(value.name), value.type.tensor_type
    if not tensor.elem_type or not tensor.HasField("shape"):
        raise FileError(f'its input "{name}" is not a tensor of known type and rank')
    shape = tuple(
        dim.dim_value if is_known(dim) else decoded(dim.dim_param).strip("?") or f"{name}:{axis}"
        for axis, dim in enumerate(tensor.shape.dim)
    )
    dtype = np.dtype(helper.tensor_dtype_to_np_dtype(tensor.elem_type))
    for node in scope.readers[value.name]:
        if node.op_type.endswith("izeLinear") or node.op_type.startswith("QLinear"):
            zero_point = scope.constant(input_of(node, 2))
            stored_as = dtype if dtype.kind in "iu" else np.dtype(np.uint8)
            stored_as = stored_as if zero_point is None else zero_point.dtype
            if stored_as.kind in "iu":
                return Port(name, shape, dtype, quant_of(node, 1, scope), stored_as)
    return Port(name, shape, dtype)


def step_of(node: onnx.NodeProto) -> Step:
    operator = decoded(node.op_type)
    if operator.endswith("Conv") and attributes(node).get("group", 1) > 1:
        operator = "DepthwiseConv"
    # A subgraph reads tensors that its node does not list.
    inner = (g for _, graph in onnx_graph.subgraphs(node) for g in onnx_graph.graphs(graph))
    unlisted = [name for graph in inner for other in graph.node for name in other.input]
    return Step(role_of(operator), (*node.input, *unlisted), tuple(filter(None, node.output)))


def quants_of(graph: onnx.GraphProto, scope: Scope, steps: list[Step]) -> dict[TensorId, Quant]:
    """ONNX keeps a tensor's scale in the operators that read and write it."""
    quants: dict[TensorId, Quant | None] = {}
    live = {name for step in steps for name in step.inputs}
    for node in graph.node:
        if node.op_type == "QuantizeLinear":
            quants[node.output[0]] = quant_of(node, 1, scope)
        elif node.op_type == "DequantizeLinear" or node.op_type.startswith(("QLinear", "QGemm")):
            for index, name in enumerate(node.input):
                if name in live and not quants.get(name):
                    quants[name] = quant_of(node, index + 1, scope)
            if node.op_type.startswith("QLinear") and role_of(node.op_type) == Role.POOL:
                quants[node.output[0]] = quant_of(node, 3, scope)
    known = {name: quant for name, quant in quants.items() if quant}
    # Any other operator on integers leaves the scale alone.
    plain = {n.output[0] for n in graph.node if n.output and not changes_scale(n.op_type)}
    links = [(s.inputs[0], s.outputs[0]) for s in steps if s.outputs and s.outputs[0] in plain]
    for source, result in [*links, *(link[::-1] for link in reversed(links))]:
        if source in known:
            known.setdefault(result, known[source])
    return known


def changes_scale(operator: str) -> bool:
    moves_values = role_of(operator) in (Role.POOL, Role.RELABEL, Role.PAD, Role.CUT)
    return not moves_values or "Linear" in operator or operator == "Cast"


def integer_twins(graph: onnx.GraphProto, scope: Scope) -> dict[str, str]:
    """The floats inside QDQ pairs, each with the integer tensor that is fetched in its place.

    Fetching the floats would keep ONNX Runtime from fusing the pairs into its integer kernels.
    """
    twins = {}
    outputs = {value.name for value in graph.output}
    for node in graph.node:
        if not node.op_type.endswith("izeLinear") or not quant_of(node, 1, scope):
            continue
        source, result = node.input[0], node.output[0]
        is_inner = isinstance(scope.sources.get(source), onnx.NodeProto) and source not in outputs
        if node.op_type == "DequantizeLinear":
            twins[result] = source
        elif is_inner and all(n.op_type == "QuantizeLinear" for n in scope.readers[source]):
            twins.setdefault(source, result)
    return twins
