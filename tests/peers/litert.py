"""LiteRT's builtin kernels and its default delegate, on flatbuffers of one operator."""

from importlib.metadata import version

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

RUNTIME = f"LiteRT {version('ai-edge-litert')}"
REFERENCE = OpResolverType.BUILTIN_REF
OPTIMISED = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
DELEGATE = OpResolverType.AUTO
POOLS = {"avg": schema.BuiltinOperator.AVERAGE_POOL_2D, "max": schema.BuiltinOperator.MAX_POOL_2D}
ACTIVATIONS = {
    "none": schema.ActivationFunctionType.NONE,
    "relu": schema.ActivationFunctionType.RELU,
    "relu1": schema.ActivationFunctionType.RELU_N1_TO_1,
    "relu6": schema.ActivationFunctionType.RELU6,
}
# Every (kernels, keep_dims) that a dialect stands for. They must agree with each other.
FORMS = {
    "tflite": ((REFERENCE, None), (OPTIMISED, None)),
    "tflite-mean": ((REFERENCE, False), (REFERENCE, True), (OPTIMISED, False)),
    "tflite-mean-keepdims": ((OPTIMISED, True),),
    "tflite-xnnpack": ((DELEGATE, False), (DELEGATE, True)),
}


def draw_problem(draw, dialect):
    dtype = draw.choice(("int8", "int8", "uint8", "uint8", "int16"))
    problem = {"op": "avg", "channels_last": True}
    if dialect == "tflite":
        geometry, sizes = draw.windows(2, "none")
        problem |= geometry | {
            "op": "avg" if draw.chance(0.8) else "max",
            "padding": draw.choice(("valid", "same")),
            "activation": draw.choice(("none", "none", *ACTIVATIONS)),
        }
        if draw.chance(0.1):
            return problem | {"ordered": True}, [draw.tensor(problem, sizes, "float32")]
        problem["input_quant"] = draw.quant(dtype)
    else:
        problem |= {"global": True, **draw.requant(dtype)}
        sizes = draw.plane(2)
    if dtype == "int16":  # LiteRT's 16-bit quantisation is symmetric.
        problem |= {key: [problem[key][0], 0] for key in problem if key.endswith("_quant")}
    return problem, [draw.tensor(problem, sizes, dtype)]


def defect(_problem, _x):
    return None


def table(name, **fields):
    made = getattr(schema, f"{name}T")()
    vars(made).update(fields)
    return made


def tensor(array, quant=None, buffer=0):
    kind = getattr(schema.TensorType, array.dtype.name.upper())
    quant = quant and table("QuantizationParameters", scale=[quant[0]], zeroPoint=[quant[1]])
    return table("Tensor", shape=array.shape, type=kind, quantization=quant, buffer=buffer)


def operator(problem, keep_dims):
    """Its code, its inputs, and the name and fields of its options."""
    if problem.get("global"):
        return schema.BuiltinOperator.MEAN, [0, 2], "ReducerOptions", {"keepDims": keep_dims}
    options = {
        "padding": getattr(schema.Padding, problem["padding"].upper()),
        "fusedActivationFunction": ACTIVATIONS[problem["activation"]],
    }
    options["filterHeight"], options["filterWidth"] = problem["window"]
    options["strideH"], options["strideW"] = problem["stride"]
    return POOLS[problem["op"]], [0], "Pool2DOptions", options


def build_model(problem, x, keep_dims):
    code, inputs, options, fields = operator(problem, keep_dims)
    node = table("Operator", inputs=inputs, outputs=[1], builtinOptions=table(options, **fields))
    node.builtinOptionsType = getattr(schema.BuiltinOptions, options)
    axes = np.array([1, 2] if problem["channels_last"] else [2, 3], "<i4")
    quant = problem.get("input_quant")
    y = tensor(x, problem.get("output_quant", quant))
    y.shape = problem.get("output_shape", x.shape)  # Only a delegate needs the true one.
    tensors = [tensor(x, quant), y, tensor(axes, buffer=1)]
    model = table(
        "Model",
        version=3,
        operatorCodes=[table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code)],
        subgraphs=[table("SubGraph", tensors=tensors, inputs=[0], outputs=[1], operators=[node])],
        buffers=[table("Buffer"), table("Buffer", data=axes.view(np.uint8))],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def run_form(problem, x, kernels, keep_dims):
    if kernels == DELEGATE:
        kept_axes = (1, 1) if keep_dims else ()
        problem = problem | {"output_shape": (x.shape[0], *kept_axes, x.shape[-1])}
    model = build_model(problem, x, keep_dims)
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, x)
    interpreter.invoke()
    y = interpreter.get_tensor(1)
    return [y[:, None, None, :] if keep_dims is False else y]


def run(problem, inputs):
    first, *others = (run_form(problem, *inputs, *form)[0] for form in FORMS[problem["dialect"]])
    agree = all(y.dtype == first.dtype and np.array_equal(y, first, True) for y in others)
    assert agree, f"LiteRT's forms disagree on {problem}"
    return [first]
