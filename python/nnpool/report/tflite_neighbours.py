"""What the operators around a TFLite layer say about it."""

import numpy as np

from nnpool.report.problem import STORAGE
from nnpool.report.tflite_graph import Operator, Tensor

KEEP_VALUES = ("CAST", "DEQUANTIZE", "EXPAND_DIMS", "QUANTIZE", "RESHAPE", "TRANSPOSE")
LONGEST_DETOUR = 8


def follows_zero_pad(op: Operator) -> bool:
    source = op.inputs[0].producer
    for _ in range(LONGEST_DETOUR):
        if source and source.name in KEEP_VALUES:
            source = source.inputs[0].producer
    if not source or source.name not in ("PAD", "PADV2"):
        return False
    _, pads, *filler = source.inputs
    may_pad = not pads.integers() or any(pads.integers())
    return may_pad and all(map(is_real_zero, filler))


def is_real_zero(constant: Tensor) -> bool:
    if constant.dtype not in STORAGE:
        return False
    zero_point = constant.quants[0][1] if constant.quants else 0
    return bool(np.frombuffer(constant.data, STORAGE[constant.dtype]).tolist() == [zero_point])


def normalises(reduction: Operator) -> bool:
    """Whether it takes a variance, or its input is then shifted or divided by its result."""
    source = reduction.inputs[0]
    if (before := source.producer) and is_square(before):
        return True
    return any(
        reader.name in ("DIV", "SQUARED_DIFFERENCE", "SUB") and source in reader.inputs
        for reader in reduction.outputs[0].readers
    )


def is_square(op: Operator) -> bool:
    is_own_product = op.name == "MUL" and len(set(op.inputs)) == 1
    return is_own_product or op.name in ("POW", "SQUARE", "SQUARED_DIFFERENCE")
