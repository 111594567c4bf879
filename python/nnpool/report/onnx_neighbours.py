"""What the nodes around an ONNX layer say about it."""

import numpy as np
import onnx

from nnpool.report.layer import NotAnalysedError
from nnpool.report.onnx_graph import Scope, attributes, input_of

QDQ = ("DequantizeLinear", "QuantizeLinear")
KEEP_VALUES = (*QDQ, "Cast", "Identity", "Reshape", "Transpose", "Unsqueeze")


def follows_zero_pad(node: onnx.NodeProto, scope: Scope) -> bool:
    pad = scope.producer(scope.origin(node.input[0], KEEP_VALUES), "Pad")
    if not pad or (given := attributes(pad)).get("mode", "constant") != "constant":
        return False
    try:
        # Before opset 11 both are attributes.
        pads = given["pads"] if "pads" in given else scope.constant(input_of(pad, 1))
        filler = scope.constant(pad.input[2]) if input_of(pad, 2) else given.get("value", 0)
    except NotAnalysedError:  # The layer itself does not need them.
        return False
    may_pad = pads is None or bool(np.any(np.greater(pads, 0)))
    return may_pad and filler is not None and not np.any(filler)


def normalises(reduction: onnx.NodeProto, scope: Scope) -> bool:
    """Whether it takes a variance, or its input is then shifted or divided by its result."""
    source = scope.origin(reduction.input[0], QDQ)
    product = scope.producer(source, "Mul")
    if scope.producer(source, "Pow") or (product and len(set(product.input)) == 1):
        return True
    readers = scope.readers[reduction.output[0]]
    for operator in reversed(QDQ):
        past = [n.output[0] for n in readers if n.op_type == operator]
        readers = [n for name in past for n in scope.readers[name]] or readers
    return any(
        n.op_type in ("Div", "Sub") and scope.origin(n.input[0], QDQ) == source for n in readers
    )
