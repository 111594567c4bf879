"""Exports PyTorch modules, and puts them through the real converters."""

import subprocess
import sys

import numpy as np
import torch
from onnxruntime import quantization


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def export(module, shapes, path, **options):
    examples = tuple(torch.zeros(shape) for shape in shapes.values())
    torch.onnx.export(
        module.eval(), examples, path, input_names=list(shapes), dynamo=False, **options
    )
    return path


def onnx2tf(path, *flags):
    """Returns a function from a variant, such as float32, to its file."""
    folder = path.with_suffix("")
    command = [sys.executable, "-m", "onnx2tf", "-i", path, "-o", folder, *flags]
    done = subprocess.run(command, capture_output=True, text=True, cwd=path.parent)
    assert done.returncode == 0, done.stdout + done.stderr
    return lambda variant: folder / f"{path.stem}_{variant}.tflite"


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, shapes):
        generator = np.random.default_rng(1)
        self.batches = (
            {name: generator.standard_normal(shape, np.float32) for name, shape in shapes.items()}
            for _ in range(2)
        )

    def get_next(self):
        return next(self.batches, None)


def quantise(path, shapes, form):
    """`form` is QDQ or QOperator. Each gets the type that ONNX Runtime advises for it."""
    result = path.with_suffix(f".{form}.onnx")
    activations = quantization.QuantType.QInt8 if form == "QDQ" else quantization.QuantType.QUInt8
    quantization.quantize_static(
        path,
        result,
        Calibration(shapes),
        quant_format=quantization.QuantFormat[form],
        activation_type=activations,
    )
    return result
