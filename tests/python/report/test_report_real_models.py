"""Published models, which are not in this repository, against the tables of their README.md.

NNPOOL_MODELS names their folder. Its README.md has a section for each file, and a row for each
layer:

## kws_ref_model.tflite
| 9 | AVERAGE_POOL_2D | int8 | 1x25x5x64 | 1x1x1x64 | window 25x5, stride 25x5, VALID, scale ... |

The columns are the node, operator, type, input, output and attributes; see described().
"""

import os
import re
from pathlib import Path

import pytest

DEFAULT = Path(__file__).resolve().parents[4] / "shared" / "data" / "models"
FOLDER = Path(os.environ.get("NNPOOL_MODELS", DEFAULT))
DTYPES = {"f32": "float32", "s8": "int8"}


def tables():
    if not (FOLDER / "README.md").exists():
        reason = "NNPOOL_MODELS does not name a folder of models"
        return [pytest.param(None, None, marks=pytest.mark.skip(reason=reason))]
    readme = (FOLDER / "README.md").read_text()
    sections = re.findall(r"^## (\S+\.(?:onnx|tflite))$(.*?)(?=^## |\Z)", readme, re.M | re.S)
    assert sections
    return [
        pytest.param(name, re.findall(r"^\| (\d.*) \|$", text, re.M), id=name)
        for name, text in sections
    ]


def sizes(values):
    return "x".join("?" if size is None else str(size) for size in values)


def described(layer):
    given = layer["attributes"]
    if "window" not in given:
        return {f"{name}={value}".replace(" ", "") for name, value in given.items()}
    parts = {f"window {sizes(layer['window'])}", f"stride {sizes(layer['stride'])}"}
    if quant := layer["input_quant"]:
        assert layer["output_quant"] == quant
        parts.add(f"scale {quant['scale']:.9g} zero point {quant['zero_point']} (in = out)")
    return parts | {given["padding"].upper()}


@pytest.mark.parametrize(("name", "rows"), tables())
def test_layers(report, name, rows):
    for layer, row in zip(report.layers(FOLDER / name), rows, strict=True):
        node, operator, dtype, source, result, attributes = row.split(" | ")
        custom = operator.startswith("custom ")
        assert (layer["node"], layer["operator"]) == (int(node), operator.removeprefix("custom "))
        assert DTYPES[layer["dtype"]] == dtype
        assert (sizes(layer["input_shape"]), sizes(layer["output_shape"])) == (source, result)
        assert layer["analysed"] == (not custom and "?" not in source)
        assert custom or described(layer) == set(attributes.split(", ")) - {""}
    report.error((FOLDER / name).read_bytes()[:-1])
