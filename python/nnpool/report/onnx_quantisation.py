"""The scales and zero points of an ONNX layer, from its own inputs or a QDQ pair around it."""

from dataclasses import replace

import onnx

from nnpool.report.layer import Layer, NotAnalysedError, decoded
from nnpool.report.onnx_graph import Scope, input_of
from nnpool.report.onnx_tensors import dtype_of, stored_shape_of
from nnpool.report.problem import INTEGERS, Problem, Quant


def quant_of(node: onnx.NodeProto, first: int, scope: Scope) -> Quant | None:
    """The scale at input `first` and the zero point after it, if each is one constant."""
    scale, zero_name = scope.constant(input_of(node, first)), input_of(node, first + 1)
    zero = scope.constant(zero_name)
    if scale is None or scale.size != 1 or (zero_name and (zero is None or zero.size != 1)):
        return None
    return float(scale.item()), 0 if zero is None else int(zero.item())


def read_qdq(node: onnx.NodeProto, layer: Layer, scope: Scope) -> None:
    """Makes a layer between DequantizeLinear and QuantizeLinear an integer one."""
    before = scope.producer(node.input[0], "DequantizeLinear")
    readers = scope.readers[node.output[0]]
    if not before or not readers or any(n.op_type != "QuantizeLinear" for n in readers):
        return
    layer.quantised_input = decoded(before.input[0])
    layer.quantised_output = decoded(readers[0].output[0])
    layer.stored_output = layer.stored_output or stored_shape_of(readers[0].output[0], scope)
    dtype = dtype_of(before.input[0], scope)
    try:
        input_quant = quant_of(before, 1, scope)
        outputs = {(dtype_of(n.output[0], scope), quant_of(n, 1, scope)) for n in readers}
    except NotAnalysedError:  # Its scales cannot be read, which does not make it a float layer.
        layer.dtype = dtype
        raise
    output_dtype, output_quant = outputs.pop()
    if input_quant and output_quant and not outputs and dtype == output_dtype in INTEGERS:
        layer.dtype, layer.input_quant, layer.output_quant = dtype, input_quant, output_quant
        layer.operator += " (QDQ)"
    else:
        layer.notes.append("taken as float: its QDQ pair lacks one integer type and plain scales")


def quantise(problem: Problem, node: onnx.NodeProto, layer: Layer, scope: Scope) -> Problem:
    if node.op_type.startswith("QLinear"):
        layer.input_quant, layer.output_quant = quant_of(node, 1, scope), quant_of(node, 3, scope)
        if not layer.input_quant or not layer.output_quant:
            raise NotAnalysedError("its scales and zero points are not constants in the file")
    elif problem.op in ("max", "min", "avg"):
        read_qdq(node, layer, scope)
    if not layer.input_quant:
        return problem
    problem = replace(problem, input_quant=layer.input_quant, output_quant=layer.output_quant)
    if problem.is_sum:
        return problem
    if problem.op == "avg" and (layer.dtype not in ("s8", "u8") or "ReduceMean" in node.op_type):
        layer.notes.append("no dialect has ONNX Runtime's rounding of it, so shares are estimates")
        return problem
    divisor = "window" if problem.divisor == "padded" else "inside"
    return replace(problem, dialect="onnxruntime", divisor=divisor)
