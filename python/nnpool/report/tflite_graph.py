"""Unpacks a TFLite flatbuffer. Unpacking all of it is also what shows that it is whole."""

from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np

from nnpool.report import tflite_schema as schema
from nnpool.report.layer import Shape, decoded
from nnpool.report.problem import Quant

DTYPES = {
    "FLOAT32": "f32",
    "FLOAT16": "f16",
    "BFLOAT16": "bf16",
    "FLOAT64": "f64",
    "INT8": "s8",
    "UINT8": "u8",
    "INT16": "s16",
    "UINT16": "u16",
}
TYPE_NAMES = {code: name for name, code in vars(schema.TensorType).items() if name.isupper()}


@dataclass(eq=False)
class Tensor:
    index: int
    name: str
    dtype: str
    stored_shape: tuple[int, ...]
    signature: tuple[int, ...]  # -1 for a size that the caller may change.
    quants: list[Quant]
    data: bytes | memoryview
    shape: Shape = ()  # Set by tflite_shapes.
    producer: "Operator | None" = field(default=None, repr=False)
    readers: list["Operator"] = field(default_factory=list, repr=False)

    def integers(self) -> list[int]:
        """Empty unless the tensor is a constant of indices."""
        if self.dtype not in ("int32", "int64"):
            return []
        return [int(value) for value in np.frombuffer(self.data, self.dtype)]


@dataclass(eq=False)
class Operator:
    name: str
    custom: bool
    inputs: list[Tensor]
    outputs: list[Tensor]
    table: Any

    def options(self, kind: type) -> Any:  # noqa: ANN401 (tflite has no types)
        if self.table is None:
            raise ValueError(f"{self.name} has no options")
        options = kind()
        options.Init(self.table.Bytes, self.table.Pos)
        return options


@dataclass
class Subgraph:
    tensors: list[Tensor]
    inputs: list[Tensor]
    operators: list[Operator]


class CheckedBytes(bytes):
    """flatbuffers reads a string as a slice, which would end silently at the end of the file."""

    def __getitem__(self, key: Any) -> Any:  # noqa: ANN401
        if isinstance(key, slice) and key.stop >= len(self):
            raise IndexError("a string runs past the end")
        return super().__getitem__(key)


def unpack(content: bytes) -> list[Subgraph]:
    if not hasattr(schema.Buffer, "Offset"):
        raise ImportError(f"tflite {version('tflite')} is too old")
    model = schema.Model.GetRootAs(CheckedBytes(content))
    model.Description()
    for entry in items(model, "Metadata"):
        entry.Name()
    codes = [operator_name(code) for code in items(model, "OperatorCodes")]
    buffers = [buffer_data(buffer, content) for buffer in items(model, "Buffers")]
    return [unpack_subgraph(graph, codes, buffers) for graph in items(model, "Subgraphs")]


def items(table: object, vector: str) -> list[Any]:
    item, length = getattr(table, vector), getattr(table, f"{vector}Length")
    return [item(index) for index in range(length())]


def operator_name(code: schema.OperatorCode) -> tuple[str, bool]:
    code.Version()  # Often the last field in the file.
    # Old files have only the deprecated field, and it holds no code above 127.
    number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
    if number == schema.BuiltinOperator.CUSTOM:
        return decoded(code.CustomCode()), True
    return schema.BUILTIN_OPCODE2NAME.get(number, ""), False


def buffer_data(buffer: schema.Buffer, content: bytes) -> bytes | memoryview:
    if buffer.Offset() > 1:  # The data follows the flatbuffer.
        return np.frombuffer(content, np.uint8, buffer.Size(), buffer.Offset()).data
    return memoryview(buffer.DataAsNumpy()) if buffer.DataLength() else b""


def unpack_subgraph(
    graph: schema.SubGraph, codes: list[tuple[str, bool]], buffers: list[bytes | memoryview]
) -> Subgraph:
    numbered = enumerate(items(graph, "Tensors"))
    tensors = [unpack_tensor(index, tensor, buffers) for index, tensor in numbered]

    def listed(table: object, vector: str) -> list[Tensor]:
        return [tensors[index] for index in items(table, vector) if index >= 0]

    graph.Name()
    operators = []
    for op in items(graph, "Operators"):
        name, custom = codes[op.OpcodeIndex()]
        inputs, outputs = listed(op, "Inputs"), listed(op, "Outputs")
        operators.append(Operator(name, custom, inputs, outputs, op.BuiltinOptions()))
    for operator in operators:
        for tensor in operator.inputs:
            tensor.readers.append(operator)
        for tensor in operator.outputs:
            tensor.producer = operator
    return Subgraph(tensors, listed(graph, "Inputs"), operators)


def unpack_tensor(index: int, tensor: schema.Tensor, buffers: list[bytes | memoryview]) -> Tensor:
    shape = tuple(items(tensor, "Shape"))
    spelling = TYPE_NAMES.get(tensor.Type(), f"type {tensor.Type()}")
    quants = []
    if (quantization := tensor.Quantization()) and quantization.ScaleLength():
        scales = quantization.ScaleAsNumpy().tolist()
        zeros = quantization.ZeroPointAsNumpy() if quantization.ZeroPointLength() else [0]
        quants = list(zip(scales, np.resize(zeros, len(scales)).tolist(), strict=True))
    return Tensor(
        index=index,
        name=decoded(tensor.Name()),
        dtype=DTYPES.get(spelling, spelling.lower()),
        stored_shape=shape,
        signature=tuple(items(tensor, "ShapeSignature")) or shape,
        quants=quants,
        data=buffers[tensor.Buffer()] if tensor.Buffer() else b"",
    )
