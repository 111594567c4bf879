"""The parts of the `tflite` package that are used, each from its own module.

LiteRT 2.1, which onnx2tf installs, overwrites that package's __init__.py with an empty file.
"""

from tflite.ActivationFunctionType import ActivationFunctionType
from tflite.Buffer import Buffer
from tflite.BuiltinOperator import BuiltinOperator
from tflite.ConcatenationOptions import ConcatenationOptions
from tflite.Conv2DOptions import Conv2DOptions
from tflite.DepthwiseConv2DOptions import DepthwiseConv2DOptions
from tflite.Model import Model
from tflite.OperatorCode import OperatorCode
from tflite.Padding import Padding
from tflite.Pool2DOptions import Pool2DOptions
from tflite.ReducerOptions import ReducerOptions
from tflite.SubGraph import SubGraph
from tflite.Tensor import Tensor
from tflite.TensorType import TensorType
from tflite.utils import BUILTIN_OPCODE2NAME

__all__ = [
    "BUILTIN_OPCODE2NAME",
    "ActivationFunctionType",
    "Buffer",
    "BuiltinOperator",
    "ConcatenationOptions",
    "Conv2DOptions",
    "DepthwiseConv2DOptions",
    "Model",
    "OperatorCode",
    "Padding",
    "Pool2DOptions",
    "ReducerOptions",
    "SubGraph",
    "Tensor",
    "TensorType",
]
