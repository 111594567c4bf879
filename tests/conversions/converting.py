"""Exports PyTorch modules, and puts them through the real converters."""

import os
import subprocess
import sys
from pathlib import Path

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


def onnx2tf(path, *flags, variant="float32"):
    folder = path.with_suffix("")
    programs = Path(sys.executable).parent  # onnx2tf starts onnxsim from the PATH.
    done = subprocess.run(
        [programs / "onnx2tf", "-i", path, "-o", folder, *flags],
        capture_output=True,
        text=True,
        cwd=path.parent,
        env=os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / f"{path.stem}_{variant}.tflite"


def onnx2tf_int8(path, shape):
    """Of a model with the one input x. The result's input and output are integers too."""
    samples = path.with_suffix(".npy")
    channels_last = (4, *shape[2:], shape[1])
    np.save(samples, np.random.default_rng(1).standard_normal(channels_last, np.float32))
    return onnx2tf(path, "-oiqt", "-cind", "x", samples, "0", "1", variant="full_integer_quant")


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
