"""Tells a model's format from its content, and hands it to that format's reader."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from nnpool.report.layer import Dims, FileError, Model


def read_model(path: Path, sizes: Mapping[str, int]) -> Model:
    dims = Dims(sizes)
    try:
        with path.open("rb") as file:
            head = file.read(8)
            kind = format_of(head)
            content = head + file.read()
        reader = import_module(f"nnpool.report.{kind}_layers")
        model: Model = reader.read(content, path.parent, dims)
    except ImportError as error:
        raise FileError(f"{path}: {error}; install the extra nnpool[{kind}]") from error
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    except FileError as error:
        raise FileError(f"{path}: {error}") from error
    dims.check_all_used()
    return model


def format_of(head: bytes) -> str:
    if head[4:] == b"TFL3":
        return "tflite"
    if head.startswith(b"\x08"):  # ONNX has no signature, but starts with its ir_version field.
        return "onnx"
    raise FileError("not an ONNX or TFLite model" if head else "the file is empty")
