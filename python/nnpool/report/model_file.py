"""Tells a model's format from its content, and hands it to that format's reader."""

import re
import zipfile
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from nnpool.report.layer import Dims, FileError, Model


def read_model(path: Path, sizes: Mapping[str, int]) -> Model:
    dims = Dims(sizes)
    try:
        with path.open("rb") as file:
            head = file.read(8)
            kind = format_of(head, path)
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


def format_of(head: bytes, path: Path) -> str:
    if head[4:] == b"TFL3":
        return "tflite"
    if other := other_format(head, path):
        raise FileError(f"{other}, which cannot be seen into; export the model as ONNX or TFLite")
    if head.startswith(b"\x08"):  # ONNX has no signature, but starts with its ir_version field.
        return "onnx"
    raise FileError("not an ONNX or TFLite model" if head else "the file is empty")


def other_format(head: bytes, path: Path) -> str | None:
    if re.fullmatch(rb"ET\d\d", head[4:]):
        return "an ExecuTorch program (.pte)"
    if head[4:] == b"ORTM":
        return "a model in ONNX Runtime's own format (.ort)"
    if not head.startswith(b"PK"):
        return None
    members = archive_members(path)
    if path.suffix == ".pt2" or members & {"archive_format", "serialized_exported_program.json"}:
        return "a PyTorch export archive (.pt2)"
    return "a PyTorch checkpoint or TorchScript archive" if "data.pkl" in members else None


def archive_members(path: Path) -> set[str]:
    if not path.is_file():  # A pipe cannot be opened a second time.
        return set()
    try:
        with zipfile.ZipFile(path) as archive:
            return {name.rpartition("/")[2] for name in archive.namelist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return set()
