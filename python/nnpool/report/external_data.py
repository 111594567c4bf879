"""Reads a small tensor that an ONNX model keeps in another file.

ONNX's own reader refuses symbolic links, which is how download caches and build systems hold files.
"""

from math import prod
from pathlib import Path, PurePath

import onnx
from onnx import helper

from nnpool.report.layer import NotAnalysedError, decoded

FAULT = "nnpool_fault"  # The key under which a tensor keeps the reason that it was not read.


def is_external(tensor: onnx.TensorProto) -> bool:
    return tensor.data_location == onnx.TensorProto.EXTERNAL


def entries_of(tensor: onnx.TensorProto) -> dict[str, str]:
    return {decoded(entry.key): decoded(entry.value) for entry in tensor.external_data}


def read_into(tensor: onnx.TensorProto, folder: Path) -> None:
    """A fault matters only if a pooling layer needs the tensor, so require_read() raises it."""
    try:
        tensor.raw_data = stored_bytes(tensor, folder)
    except (OSError, ValueError, OverflowError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        location = entries_of(tensor).get("location", "")
        tensor.external_data.add(key=FAULT, value=f'"{location}" cannot be read: {cause}')
    else:
        tensor.data_location = onnx.TensorProto.DEFAULT


def require_read(tensor: onnx.TensorProto) -> None:
    if is_external(tensor):
        raise NotAnalysedError(f"its external data file {entries_of(tensor)[FAULT]}")


def stored_bytes(tensor: onnx.TensorProto, folder: Path) -> bytes:
    entries = entries_of(tensor)
    location = PurePath(entries.get("location", ""))
    if location.is_absolute() or ".." in location.parts:
        raise ValueError("it is named outside the model's folder")
    path = folder / location
    file_size = path.stat().st_size
    if not path.is_file():
        raise ValueError("it is not a regular file")
    unpacked = prod(tensor.dims) * helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
    offset, length = int(entries.get("offset", 0)), int(entries.get("length", unpacked))
    if offset < 0 or not 0 <= length <= unpacked:
        raise ValueError("the offset or length does not fit the tensor")
    if offset + length > file_size:
        raise ValueError("it is cut short")
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(length)
