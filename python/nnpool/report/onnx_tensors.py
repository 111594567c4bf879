"""The type and shape of an ONNX tensor, as the report spells them."""

import onnx

from nnpool.report import onnx_shapes
from nnpool.report.layer import Dims, Shape, decoded
from nnpool.report.onnx_graph import Scope

DTYPES = {
    "FLOAT": "f32",
    "FLOAT16": "f16",
    "BFLOAT16": "bf16",
    "DOUBLE": "f64",
    "INT8": "s8",
    "UINT8": "u8",
    "INT16": "s16",
    "UINT16": "u16",
}


def dtype_of(name: str, scope: Scope) -> str | None:
    code = scope.types.get(name, onnx.TypeProto()).tensor_type.elem_type
    spelling = onnx.TensorProto.DataType.Name(code)
    return DTYPES.get(spelling, spelling.lower()) if code else None


def shape_of(name: str, scope: Scope, dims: Dims, rank: int = 0) -> Shape | None:
    tensor = scope.types.get(name, onnx.TypeProto()).tensor_type
    sizes = list(tensor.shape.dim) or [onnx.TensorShapeProto.Dimension()] * rank
    if not sizes:
        return None
    return tuple(
        dim.dim_value if onnx_shapes.is_known(dim) else dims.size(f"{decoded(name)}:{axis}")
        for axis, dim in enumerate(sizes)
    )


def stored_shape_of(name: str, scope: Scope) -> Shape | None:
    sizes = scope.stored_types.get(name, onnx.TypeProto()).tensor_type.shape.dim
    return tuple(dim.dim_value if onnx_shapes.is_known(dim) else "?" for dim in sizes) or None
