"""What a reader finds in a model file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from nnpool.report.problem import Problem, Quant

# A size that is not known is the name by which --dim sets it.
Shape = tuple[int | str, ...]
# ONNX names its tensors, and TFLite numbers them within a subgraph.
TensorId = str | int

CUSTOM = "a custom operator, whose meaning the file does not define"
ZEROS_CAN_WIN = (
    "its input is padded with zeros, which can win where a window's values are all negative;"
    " a pool's own pads never do"
)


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
    stored_output: Shape | None = None  # As the file has it, with nothing inferred.
    builtin_dialect: str | None = None  # TFLite's own, if its default delegate takes the layer.
    is_compiled: bool = False  # A part of the model that was compiled for an accelerator.

    @property
    def is_qdq(self) -> bool:
        return self.quantised_input is not None and self.input_quant is not None


def compiled_layer(graph: str, node: int, name: str, operator: str, compiler: str) -> Layer:
    reason = f"it was compiled {compiler} and cannot be seen into; report on the model before that"
    return Layer(graph, node, name, operator, None, None, None, reason=reason, is_compiled=True)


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
        self.by_spelling = {spelling(name): size for name, size in given.items()}

    def has(self, name: str) -> bool:
        return spelling(name) in self.by_spelling

    def size(self, name: str) -> int | str:
        self.asked[name] = None
        return self.by_spelling.get(spelling(name), name)

    def check_all_used(self) -> None:
        asked = set(map(spelling, self.asked))
        for name in self.given:
            if spelling(name) not in asked:
                known = ", ".join(self.asked) or "none"
                raise UsageError(f"--dim {name}: no such symbolic size; the model has {known}")


def spelling(name: str) -> str:
    """The same for a name and for the escaped forms in which the report may print it."""
    return "".join(c if c.isascii() and c.isprintable() else ascii(c)[1:-1] for c in name)


def shape_text(shape: Shape | None) -> str:
    return "x".join(str(size) if isinstance(size, int) else "?" for size in shape or ("",))


def symbols(shapes: Iterable[Shape | None]) -> list[str]:
    names = (size for shape in shapes for size in shape or () if isinstance(size, str))
    return list(dict.fromkeys(names))


def still_missing(layers: list[Layer], inputs: Iterable[Shape | None]) -> list[str]:
    """The unset sizes of the model's inputs, or else those that do not follow from them."""
    waiting = [x for x in layers if x.problem and (not x.input_shape or symbols([x.input_shape]))]
    if not waiting:
        return []
    return symbols(inputs) or symbols(layer.input_shape for layer in waiting if layer.dtype)


def decoded(name: str | bytes | None) -> str:
    """Both formats let a name hold bytes that are not UTF-8."""
    return name.decode(errors="backslashreplace") if isinstance(name, bytes) else name or ""
