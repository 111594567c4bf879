"""The extension's slower paths: foreign arrays, and copies."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy import empty, ndarray
from numpy.typing import NDArray

INDEX = np.dtype(np.int64)
# NumPy has no such type. As a record, the bits cannot be mistaken for integers.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])

DLPACK_HOST_DEVICES = (1, 3, 11)  # The CPU, and its memory pinned by CUDA or ROCm.
DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
DLPACK_BOOL = (6, 8)  # Its kind and bits.


def type_name(dtype: object) -> str:
    try:
        known = np.dtype(dtype)  # type: ignore[call-overload]
    except (TypeError, ValueError):
        raise TypeError(f"dtype: expected a name or a NumPy type, not {dtype!r}") from None
    if known.names:
        return "bfloat16" if known == BFLOAT16 else "a structured type"
    return str(known.name)


class TypeNames(dict[object, str]):
    """NumPy takes microseconds to name a type."""

    def __missing__(self, dtype: object) -> str:
        return self.setdefault(dtype, type_name(dtype))


TYPE_NAMES = TypeNames()


def view(x: object, name: str) -> NDArray[Any]:
    """The memory of x as a plain array. Errors call it `name`."""
    if isinstance(x, ndarray):
        if hasattr(x, "mask"):
            raise TypeError(f"{name}: a mask would be ignored; give .filled() or .data")
        return np.asarray(x)
    try:
        buffer = memoryview(x)  # type: ignore[arg-type]
    except (TypeError, ValueError, BufferError):
        return from_dlpack(x, name)
    return np.asarray(buffer)


def export(x: Any, name: str) -> object:  # noqa: ANN401
    if not hasattr(x, "__dlpack__"):
        kind = type(x).__name__
        advice = "" if name == "out" else "; convert it with np.asarray()"
        raise TypeError(f"{name}: expected an array with a buffer or DLPack, not {kind}{advice}")
    if x.__dlpack_device__()[0] not in DLPACK_HOST_DEVICES:
        raise ValueError(f"{name}: is not in the CPU's memory; copy it there first")
    if hasattr(x, "is_neg") and x.is_neg():  # PyTorch would export the values without their sign.
        raise ValueError(f"{name}: is lazily negated; give .resolve_neg()")
    try:
        return x.__dlpack__(max_version=(1, 0))
    except TypeError:  # It predates DLPack 1.
        return x.__dlpack__()


def from_dlpack(x: object, name: str) -> NDArray[Any]:
    from nnpool._core import describe_capsule  # That module imports this one.

    try:
        capsule = export(x, name)
    except (BufferError, RuntimeError) as error:
        raise ValueError(f"{name}: {error}") from error
    address, read_only, (kind, bits, lanes), shape, strides = describe_capsule(capsule)
    element = "bool" if (kind, bits) == DLPACK_BOOL else f"{DLPACK_KINDS.get(kind)}{bits}"
    if lanes != 1 or not (element == "bfloat16" or element in np.sctypeDict):
        raise TypeError(
            f"{name}: DLPack's type {kind}, of {lanes} x {bits} bits, is not pooled; "
            "convert it to float32"
        )
    dtype = BFLOAT16 if element == "bfloat16" else np.dtype(element)
    if 0 in shape:  # Its address may be null.
        return empty(shape, dtype)
    interface = {
        "version": 3,
        "data": (address, read_only),
        "typestr": dtype.str,
        "descr": dtype.descr,
        "shape": shape,
        "strides": strides and tuple(stride * dtype.itemsize for stride in strides),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=capsule))


def native(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype.isnative else dtype.newbyteorder()


def dense(x: NDArray[Any]) -> NDArray[Any]:
    return np.array(x, native(x.dtype), order="C")


def indices(given: object, like: NDArray[Any] | None, name: str) -> NDArray[np.int64]:
    places = view(given, "indices")
    if places.dtype.kind not in "iu":
        raise TypeError(f"indices: expected integers, not {places.dtype}")
    if like is not None and places.shape != like.shape:
        raise ValueError(
            f"indices: must have the shape of {name}, {like.shape}, not {places.shape}"
        )
    return np.require(places, INDEX, ["C", "A"])


def copy_bits(out: NDArray[Any], result: NDArray[Any]) -> None:
    """The two may store bfloat16 as different types."""
    out[...] = result.view(native(out.dtype))
