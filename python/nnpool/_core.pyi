from collections.abc import Sequence
from os import PathLike
from typing import (
    Any,
    Literal,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
    TypedDict,
    Unpack,
    overload,
)

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nnpool._results import Comparison, Explanation

__version__: str
DIALECTS: tuple[str, ...]
DIALECTS_INDEXING_PLANES: tuple[str, ...]
ISAS: tuple[str, ...]

_Array: TypeAlias = NDArray[Any]
_WithIndices: TypeAlias = tuple[_Array, NDArray[np.int64]]
_PerAxis: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Path: TypeAlias = str | bytes | PathLike[str] | PathLike[bytes]

class _Problem(TypedDict, total=False):
    stride: _PerAxis | None
    dilation: _PerAxis | None
    pad: str | SupportsIndex | Sequence[_PerAxis] | None
    ceil: bool | None
    output_size: _PerAxis | None
    adaptive: _PerAxis | None
    global_: bool | None
    layout: str | None
    divisor: str | SupportsIndex | None
    include_pad: bool | None
    ordered: bool | None
    input_quant: tuple[SupportsFloat, SupportsIndex] | None
    output_quant: tuple[SupportsFloat, SupportsIndex] | None
    activation: str | None
    clamp: tuple[SupportsFloat, SupportsFloat] | None
    dialect: str | None
    threads: SupportsIndex | None
    isa: str | None
    kernel: str | None
    workspace_limit: SupportsIndex | None

class _Pooling(_Problem, total=False):
    dtype: DTypeLike | None
    out: object  # It is what the call returns, whatever its type.
    device: str | None
    program_cache: _Path | None

class _AnyOp(_Pooling, total=False):
    p: SupportsFloat | None
    indices: object

@overload
def max_pool(
    x: object,
    window: _PerAxis | None = None,
    *,
    return_indices: Literal[False] | None = False,
    **options: Unpack[_Pooling],
) -> _Array: ...
@overload
def max_pool(
    x: object,
    window: _PerAxis | None = None,
    *,
    return_indices: Literal[True],
    **options: Unpack[_Pooling],
) -> _WithIndices: ...
@overload
def max_pool(
    x: object, window: _PerAxis | None = None, *, return_indices: bool, **options: Unpack[_Pooling]
) -> _Array | _WithIndices: ...
@overload
def min_pool(
    x: object,
    window: _PerAxis | None = None,
    *,
    return_indices: Literal[False] | None = False,
    **options: Unpack[_Pooling],
) -> _Array: ...
@overload
def min_pool(
    x: object,
    window: _PerAxis | None = None,
    *,
    return_indices: Literal[True],
    **options: Unpack[_Pooling],
) -> _WithIndices: ...
@overload
def min_pool(
    x: object, window: _PerAxis | None = None, *, return_indices: bool, **options: Unpack[_Pooling]
) -> _Array | _WithIndices: ...
@overload
def pool(
    x: object,
    window: _PerAxis | None = None,
    *,
    op: str,
    return_indices: Literal[False] | None = False,
    **options: Unpack[_AnyOp],
) -> _Array: ...
@overload
def pool(
    x: object,
    window: _PerAxis | None = None,
    *,
    op: str,
    return_indices: Literal[True],
    **options: Unpack[_AnyOp],
) -> _WithIndices: ...
@overload
def pool(
    x: object,
    window: _PerAxis | None = None,
    *,
    op: str,
    return_indices: bool,
    **options: Unpack[_AnyOp],
) -> _Array | _WithIndices: ...
def avg_pool(x: object, window: _PerAxis | None = None, **options: Unpack[_Pooling]) -> _Array: ...
def rms_pool(x: object, window: _PerAxis | None = None, **options: Unpack[_Pooling]) -> _Array: ...
def lp_pool(
    x: object, window: _PerAxis | None = None, *, p: SupportsFloat, **options: Unpack[_Pooling]
) -> _Array: ...
def max_unpool(
    x: object, indices: object, window: _PerAxis | None = None, **options: Unpack[_Pooling]
) -> _Array: ...
def compare(
    x: object,
    window: _PerAxis | None = None,
    *,
    op: str | None = "max",
    expected: object = None,
    p: SupportsFloat | None = None,
    indices: object = None,
    dtype: DTypeLike | None = None,
    **options: Unpack[_Problem],
) -> Comparison: ...
def explain(
    shape: Sequence[SupportsIndex],
    dtype: DTypeLike,
    window: _PerAxis | None = None,
    *,
    op: str | None = "max",
    p: SupportsFloat | None = None,
    return_indices: bool | None = False,
    device: str | None = None,
    program_cache: _Path | None = None,
    **options: Unpack[_Problem],
) -> Explanation: ...
def prepare(
    shape: Sequence[SupportsIndex],
    dtype: DTypeLike,
    window: _PerAxis | None = None,
    *,
    op: str | None = "max",
    p: SupportsFloat | None = None,
    return_indices: bool | None = False,
    **options: Unpack[_Problem],
) -> object: ...
def make_router(*settings: object) -> object: ...
def run_prepared(
    plan: object,
    threads: int,
    x: int,
    y: int,
    indices: int,
    x_bytes: int,
    y_bytes: int,
    indices_bytes: int,
    /,
) -> None: ...
def describe_capsule(
    capsule: object, /
) -> tuple[int, bool, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None]: ...
