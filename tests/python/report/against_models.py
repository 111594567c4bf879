"""Small models that the runtimes can run, written as a converter might write them."""

import numpy as np
from report_models import node, onnx_model, operator, pool, tensor, tflite_model

SHAPE = (1, 3, 8, 8)


def onnx_chain(*steps, shape=SHAPE, dtype="float32", **options):
    """Each step is (operator, constant inputs, attributes), and reads the step before it."""
    nodes, constants, source = [], {}, "x"
    for number, (name, arrays, attributes) in enumerate(steps):
        named = {f"c{number}_{index}": array for index, array in enumerate(arrays)}
        nodes.append(node(name, [source, *named], [f"t{number}"], **attributes))
        constants |= named
        source = f"t{number}"
    return onnx_model(nodes, shape, dtype, constants, **options)


def step(name, *arrays, **attributes):
    return name, arrays, attributes


def windows(name, size, stride, pads=0, axes=2, **attributes):
    pads = [pads] * 2 * axes if isinstance(pads, int) else pads
    return step(name, kernel_shape=[size] * axes, strides=[stride] * axes, pads=pads, **attributes)


def maximum(*geometry, **attributes):
    return windows("MaxPool", *geometry, **attributes)


def average(*geometry, **attributes):
    return windows("AveragePool", *geometry, **attributes)


def pad(value, after=1):
    return step("Pad", np.array([0, 0, 1, 1, 0, 0, after, after]), np.float32(value))


def convolution(seed):
    weights = np.random.default_rng(seed).standard_normal((3, 3, 1, 1), np.float32)
    return step("Conv", weights)


def quantise(scale, zero_point):
    return step("QuantizeLinear", np.float32(scale), zero_point)


def dequantise(scale, zero_point):
    return step("DequantizeLinear", np.float32(scale), zero_point)


def qdq(scale, zero_point):
    return quantise(scale, zero_point), dequantise(scale, zero_point)


def tflite_pool(code, output, shape=(1, 8, 8, 3), dtype="FLOAT32", quant=None, **options):
    tensors = [tensor(shape, dtype, quant, name="in"), tensor(output, dtype, quant, name="out")]
    return tflite_model((tensors, [pool(code, **options)]))


def tflite_padded_pool(code):
    """Window 3 and stride 2, after a pad of zeros on all sides."""
    tensors = [
        tensor((1, 8, 8, 3)),
        tensor((1, 10, 10, 3)),
        tensor((1, 4, 4, 3)),
        tensor((4, 2), "INT32", data=[0, 0, 1, 1, 1, 1, 0, 0]),
    ]
    return tflite_model((tensors, [operator("PAD", [0, 3], [1]), pool(code, 1, (3, 3))]))
