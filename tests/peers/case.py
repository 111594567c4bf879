"""One problem with a runtime's answer: checking nnpool against it, and its recorded form."""

import base64
import json
from dataclasses import dataclass
from pathlib import Path

import nnpool
import numpy as np

from peers import library

RECORDED = Path(__file__).parent / "recorded"
# The module that reaches each dialect's runtime.
PEERS = {
    "tflite": "litert",
    "tflite-mean": "litert",
    "tflite-mean-keepdims": "litert",
    "tflite-xnnpack": "litert",
    "onnxruntime": "ort",
    "torch": "pytorch",
    "torch-qnnpack": "pytorch",
    "onednn": "onednn",
}
# These differ only in requantising, which TFLite's pooling cannot do.
TWINS = {("tflite", "mindspore-plain")}


def rivals(dialect):
    """The dialects that must not pass for this one."""
    return [name for name in nnpool.DIALECTS if name != dialect and (dialect, name) not in TWINS]


def same(ours, theirs):
    return all(
        a.dtype == b.dtype and np.array_equal(a, b, equal_nan=True)
        for a, b in zip(ours, theirs, strict=True)
    )


@dataclass(eq=False)
class Case:
    problem: dict
    inputs: list
    outputs: list

    def __str__(self):
        return library.flags(self.problem, self.inputs[0])

    def is_integer_average(self):
        return self.problem["op"] == "avg" and self.inputs[0].dtype.kind in "iu"

    def matches(self, isa):
        return same(library.pool(self.problem, self.inputs, isa), self.outputs)

    def rules_out(self, dialect):
        """Whether the dialect gives other integer averages. A refusal would prove nothing."""
        if not self.is_integer_average():
            return False
        rival = Case({**self.problem, "dialect": dialect}, self.inputs, self.outputs)
        try:
            return not rival.matches("portable")
        except ValueError:
            return False


def pack(array):
    data = array.astype(array.dtype.newbyteorder("<")).tobytes()
    return [array.dtype.name, array.shape, base64.b64encode(data).decode()]


def unpack(dtype, shape, text):
    stored = np.dtype(dtype).newbyteorder("<")
    return np.frombuffer(base64.b64decode(text), stored).astype(dtype).reshape(shape)


def save(dialect, runtime, cases):
    """Writes a line that names the runtime, and then [problem, inputs, outputs] for each case."""
    rows = [[c.problem, [*map(pack, c.inputs)], [*map(pack, c.outputs)]] for c in cases]
    lines = [json.dumps(row, separators=(",", ":")) for row in ({"runtime": runtime}, *rows)]
    (RECORDED / f"{dialect}.jsonl").write_text("\n".join(lines) + "\n")


def load(dialect):
    heading, *rows = map(json.loads, (RECORDED / f"{dialect}.jsonl").read_text().splitlines())
    return heading["runtime"], [
        Case(problem, [unpack(*a) for a in inputs], [unpack(*a) for a in outputs])
        for problem, inputs, outputs in rows
    ]
