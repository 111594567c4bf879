"""The command that `make bench` gives to `nnpool_bench --runtimes`."""

from runtimes import litert, ort, pytorch
from runtimes.worker import serve

serve(
    f"Runtimes: {ort.RUNTIME}, {pytorch.RUNTIME}, {litert.RUNTIME}.",
    {"ONNXRuntime": ort.WAYS, "PyTorch": pytorch.WAYS, "LiteRT": litert.WAYS},
)
