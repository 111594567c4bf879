"""Small ONNX and TFLite models, built in memory."""

import flatbuffers
import numpy as np
import onnx
import tflite
from onnx import helper, numpy_helper

node = helper.make_node


def value(name, shape=None, dtype="float32"):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def onnx_model(nodes, shape, dtype="float32", constants=(), opset=19, inputs=(), **options):
    """The input is x. `constants` maps names to arrays."""
    tensors = [numpy_helper.from_array(np.asarray(v), k) for k, v in dict(constants).items()]
    outputs = [onnx.ValueInfoProto(name=nodes[-1].output[0])]
    graph = helper.make_graph(nodes, "g", [value("x", shape, dtype), *inputs], outputs, tensors)
    imports = [helper.make_opsetid("", opset)]
    imports += [helper.make_opsetid(name, 1) for name in sorted({n.domain for n in nodes} - {""})]
    model = helper.make_model(graph, opset_imports=imports, ir_version=9, **options)
    return model.SerializeToString()


def onnx_layer(operator, shape, opset=19, **attributes):
    return onnx_model([node(operator, ["x"], ["y"], **attributes)], shape, opset=opset)


def qdq_layer(operator, shape, quants=((1, 0), (1, 0)), dtype="int8", **attributes):
    nodes = [
        node("DequantizeLinear", ["x", "s", "z"], ["real"]),
        node(operator, ["real"], ["pooled"], **attributes),
        node("QuantizeLinear", ["pooled", "s2", "z2"], ["y"]),
    ]
    scales, zeros = np.float32([q[0] for q in quants]), np.array([q[1] for q in quants], dtype)
    constants = {"s": scales[0], "z": zeros[0], "s2": scales[1], "z2": zeros[1]}
    return onnx_model(nodes, shape, dtype, constants)


def tensor(shape, dtype="FLOAT32", quant=None, signature=None, data=None, name="t"):
    return {**locals()}


def operator(code, inputs, outputs, kind=None, **options):
    """`code` is a builtin's name in capitals, or else a custom operator's."""
    return {**locals()}


def pool(code, source=0, window=(2, 2), stride=(2, 2), padding="VALID", activation="NONE"):
    return operator(
        code,
        [source],
        [source + 1],
        "Pool2DOptions",
        FilterHeight=window[0],
        FilterWidth=window[1],
        StrideH=stride[0],
        StrideW=stride[1],
        Padding=getattr(tflite.Padding, padding),
        FusedActivationFunction=getattr(tflite.ActivationFunctionType, activation),
    )


class Writer(flatbuffers.Builder):
    def table(self, kind, **fields):
        getattr(tflite, f"{kind}Start")(self)
        for name, field in fields.items():
            if field is not None:
                getattr(tflite, f"{kind}Add{name}")(self, field)
        return getattr(tflite, f"{kind}End")(self)

    def array(self, values, dtype="int32"):
        return None if values is None else self.CreateNumpyVector(np.array(values, dtype))

    def tables(self, offsets):
        self.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.PrependUOffsetTRelative(offset)
        return self.EndVector()

    def add_tensor(self, buffers, shape, dtype, quant, signature, data, name):
        if data is not None:
            raw = np.array(data, "int32").view("uint8")
            buffers.append(self.table("Buffer", Data=self.array(raw, "uint8")))
        if quant:
            scale, zero = self.array([quant[0]], "float32"), self.array([quant[1]], "int64")
            quant = self.table("QuantizationParameters", Scale=scale, ZeroPoint=zero)
        return self.table(
            "Tensor",
            Shape=self.array(shape),
            ShapeSignature=self.array(signature),
            Type=getattr(tflite.TensorType, dtype),
            Name=self.CreateString(name),
            Quantization=quant,
            Buffer=None if data is None else len(buffers) - 1,
        )

    def add_operator(self, codes, old_codes, code, inputs, outputs, kind, options):
        number = getattr(tflite.BuiltinOperator, code if code.isupper() else "CUSTOM")
        fields = {"DeprecatedBuiltinCode": number, "BuiltinCode": None if old_codes else number}
        name = self.CreateString(code)
        codes.append(self.table("OperatorCode", CustomCode=name, **fields))
        return self.table(
            "Operator",
            OpcodeIndex=len(codes) - 1,
            Inputs=self.array(inputs),
            Outputs=self.array(outputs),
            BuiltinOptionsType=kind and getattr(tflite.BuiltinOptions, kind),
            BuiltinOptions=kind and self.table(kind, **options),
        )


def tflite_model(*subgraphs, old_codes=False):
    """Each subgraph is (tensors, operators), and its first tensor is its input."""
    out = Writer()
    buffers, codes, graphs = [out.table("Buffer")], [], []
    for tensors, operators in subgraphs:
        fields = {
            "Tensors": out.tables([out.add_tensor(buffers, **t) for t in tensors]),
            "Operators": out.tables([out.add_operator(codes, old_codes, **o) for o in operators]),
            "Inputs": out.array([0]),
            "Outputs": out.array(operators[-1]["outputs"]),
        }
        graphs.append(out.table("SubGraph", **fields))
    vectors = {"OperatorCodes": codes, "Subgraphs": graphs, "Buffers": buffers}
    root = out.table("Model", Version=3, **{k: out.tables(v) for k, v in vectors.items()})
    out.Finish(root, b"TFL3")
    return bytes(out.Output())


def tflite_layer(op, shape, output, dtype="FLOAT32", quant=None, name="t", **options):
    tensors = [tensor(shape, dtype, quant), tensor(output, dtype, quant, name=name)]
    return tflite_model((tensors, [op]), **options)


def tflite_mean(shape, axes, keep_dims, quants=((0.0235, -3), (0.0235, -3))):
    tensors = [
        tensor(shape, "INT8", quants[0]),
        tensor([len(axes)], "INT32", data=axes),
        tensor([shape[0], 1, 1, shape[3]] if keep_dims else shape[::3], "INT8", quants[1]),
    ]
    mean = operator("MEAN", [0, 1], [2], "ReducerOptions", KeepDims=keep_dims)
    return tflite_model((tensors, [mean]))
