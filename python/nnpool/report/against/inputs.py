"""The inputs of the original model: from the files of --input, or else seeded."""

from collections.abc import Mapping, Sequence
from math import prod
from pathlib import Path
from tokenize import TokenError

import numpy as np

from nnpool.report.against.trace import Array, Port, dequantised, quantised
from nnpool.report.layer import Dims, FileError, Shape, UsageError, shape_text
from nnpool.report.problem import Sizes

MOST_SEEDED = 2**26


def port_text(port: Port) -> str:
    return f'"{port.name}" ({shape_text(port.shape)})'


def fits(shape: Shape, other: Shape) -> bool:
    """A symbolic size fits any other."""
    pairs = zip(shape, other, strict=False)
    return len(shape) == len(other) and all(a == b or str in (type(a), type(b)) for a, b in pairs)


def files_by_input(flags: Sequence[str], ports: Sequence[Port]) -> dict[str, Path]:
    """Names and paths may both hold `=`, so a name is recognised and not split off."""
    files: dict[str, Path] = {}
    names = ", ".join(f'"{port.name}"' for port in ports) or "none"
    for flag in flags:
        named = [port.name for port in ports if flag.startswith(f"{port.name}=")]
        if named:
            name = max(named, key=len)
            path = Path(flag.removeprefix(f"{name}="))
        elif "=" in flag and not Path(flag).exists():
            raise UsageError(f"--input {flag}: no such input or file; the model has {names}")
        elif len(ports) == 1:
            name, path = ports[0].name, Path(flag)
        else:
            raise UsageError(f"--input {flag}: say which as NAME=FILE; the model has {names}")
        if name in files:
            raise UsageError(f'--input {flag}: "{name}" is given twice')
        files[name] = path
    return files


def read_array(path: Path) -> Array:
    try:
        # Mapped, so that a wrong shape is refused before the data is read.
        return np.asarray(np.lib.format.open_memmap(path, "r"))
    except OSError as error:
        raise FileError(f"{path}: {error.strerror or error}") from error
    except (ValueError, OverflowError, SyntaxError, TokenError, TypeError) as error:
        raise FileError(f"{path}: not a whole .npy file of numbers ({error})") from error


def read_input(path: Path, port: Port, sizes: dict[str, int]) -> Array:
    """Adds the symbolic sizes that the file settles to `sizes`."""
    array = read_array(path)
    wanted = with_sizes(port.shape, sizes)
    if not fits(array.shape, wanted) or not array.size:
        raise FileError(
            f'{path}: its shape is {shape_text(array.shape)}, but the input "{port.name}"'
            f" is {shape_text(wanted)}"
        )
    sizes |= {k: v for k, v in zip(wanted, array.shape, strict=True) if isinstance(k, str)}
    if array.dtype.kind == "f" and port.own_quant:
        return quantised(array, port.quant, port.dtype)
    if array.dtype.kind in "fiub":
        cast = array.astype(port.dtype, order="C")
        if port.dtype.kind == "f" or (array.dtype.kind != "f" and np.array_equal(cast, array)):
            return cast
    raise FileError(
        f'{path}: its {array.dtype} values do not fit the {port.dtype} input "{port.name}"'
    )


def with_sizes(shape: Shape, sizes: Mapping[str, int]) -> Shape:
    return tuple(Dims(sizes).size(size) if isinstance(size, str) else size for size in shape)


def seeded_input(port: Port, partner: Port, shape: Sizes, seed: int) -> Array:
    """Where either model quantises it, it is uniform over the values that this can hold."""
    if prod(shape) > MOST_SEEDED:
        raise FileError(f'the input "{port.name}" has over 2^26 elements: give it with --input')
    generator = np.random.default_rng(seed)
    narrow = port if port.quant or port.dtype.kind != "f" else partner
    dtype = narrow.stored_as if narrow.quant and narrow.stored_as else narrow.dtype
    if dtype.kind == "f":
        return np.asarray(generator.standard_normal(shape, np.float32), port.dtype)
    if dtype.kind not in "iub":
        raise FileError(f'the input "{port.name}" is {dtype}, which cannot be seeded')
    if dtype.kind == "b" or dtype.itemsize > 2:  # Indices and masks, for which 0 and 1 are safe.
        return np.asarray(generator.integers(0, 2, shape, np.uint8), port.dtype)
    bounds = np.iinfo(dtype)
    stored = np.asarray(generator.integers(bounds.min, bounds.max, shape, dtype, endpoint=True))
    return quantised(dequantised(stored, narrow.quant), port.own_quant, port.dtype)
