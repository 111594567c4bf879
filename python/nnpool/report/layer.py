"""What a reader finds in a model file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from nnpool.report.problem import Problem, Quant

# A size that is not known is the name by which --dim sets it.
Shape = tuple[int | str, ...]
# ONNX names its tensors, and TFLite numbers them within a subgraph.
TensorId = str | int

CUSTOM = "a custom operator, whose meaning the file does not define"


class FileError(Exception):
    """The model cannot be read, or the header cannot be written."""


class UsageError(Exception):
    """The flags do not fit the model."""


class NotAnalysedError(Exception):
    """One layer cannot be put to the library. The others are still reported."""


@dataclass
class Layer:
    graph: str  # Empty for the main graph.
    node: int
    name: str
    operator: str
    dtype: str | None
    input_shape: Shape | None
    declared_output: Shape | None
    attributes: dict[str, object] = field(default_factory=dict)
    input_quant: Quant | None = None
    output_quant: Quant | None = None
    problem: Problem | None = None  # Still without its shape and type.
    reason: str = CUSTOM  # Why there is no problem.
    keeps_axes: bool = True
    notes: list[str] = field(default_factory=list)
    # The operator's own tensors, which are float within a QDQ pair.
    input_tensor: TensorId | None = None
    output_tensor: TensorId | None = None
    # What a QDQ pair around the operator reads and writes.
    quantised_input: TensorId | None = None
    quantised_output: TensorId | None = None


@dataclass
class Model:
    format: str
    layers: list[Layer]
    missing: list[str]  # The names that --dim still has to set.


class Dims:
    """The sizes given by --dim. It remembers the names asked for, to catch a misspelt one."""

    def __init__(self, given: Mapping[str, int]) -> None:
        self.given = given
        self.asked: dict[str, None] = {}

    def size(self, name: str) -> int | str:
        self.asked[name] = None
        return self.given.get(name, name)

    def check_all_used(self) -> None:
        for name in self.given:
            if name not in self.asked:
                known = ", ".join(self.asked) or "none"
                raise UsageError(f"--dim {name}: no such symbolic size; the model has {known}")


def symbols(shapes: Iterable[Shape | None]) -> list[str]:
    names = (size for shape in shapes for size in shape or () if isinstance(size, str))
    return list(dict.fromkeys(names))


def still_missing(layers: list[Layer], inputs: Iterable[Shape | None]) -> list[str]:
    """The unset sizes of the model's inputs, or else those that do not follow from them."""
    waiting = [x for x in layers if x.problem and (not x.input_shape or symbols([x.input_shape]))]
    if not waiting:
        return []
    return symbols(inputs) or symbols(layer.input_shape for layer in waiting if layer.dtype)


def mean_may_pool(axes: list[int] | None, rank: int) -> bool:
    """None stands for axes that the file does not hold. At rank 3 the layout would be a guess."""
    spatial = list(range(2, rank)), list(range(1, rank - 1))
    return rank in (4, 5) and (axes is None or sorted({axis % rank for axis in axes}) in spatial)


def mean_is_channels_first(axes: list[int] | None, rank: int) -> bool:
    if axes is None:
        raise NotAnalysedError("its axes are not a constant in the file, so it may not be pooling")
    return all(axis % rank != 1 for axis in axes)


def decoded(name: str | bytes | None) -> str:
    """Both formats let a name hold bytes that are not UTF-8."""
    return name.decode(errors="backslashreplace") if isinstance(name, bytes) else name or ""
