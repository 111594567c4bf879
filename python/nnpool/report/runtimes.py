"""How each runtime's own pooling operator takes a layer's attributes, or the nearest it has.

This is only about what can be said to a runtime. Sizes and results are left to the library.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from nnpool.report import remedies
from nnpool.report.geometry import SAME, output_size, pads_of, reads_same_taps
from nnpool.report.problem import INTEGERS, Problem, Quant, arrange


class UnsupportedError(Exception):
    """The runtime's operator cannot express the layer. Without a remedy, padding it first helps."""

    def __init__(self, reason: str, remedy: str | None) -> None:
        super().__init__(reason)
        self.remedy = remedy


def require(condition: bool, otherwise: str, remedy: str | None = None) -> None:
    if not condition:
        raise UnsupportedError(otherwise, remedy)


def requantises(problem: Problem) -> bool:
    return problem.output_quant not in (None, problem.input_quant)


def nearest(problem: Problem, candidates: list[Problem]) -> Problem:
    """The candidate with the same output size and, if possible, the same windows."""
    size = output_size(problem)
    scored = []
    for candidate in candidates:
        with suppress(ValueError):  # This one has no output.
            errors = [abs(a - b) for a, b in zip(output_size(candidate), size, strict=True)]
            scored.append(((sum(errors), not reads_same_taps(problem, candidate)), candidate))
    require(bool(scored), "its pads leave no output")
    return min(scored, key=lambda entry: entry[0])[1]


def keeping_last_window(problem: Problem) -> Problem:
    """Ceil that drops no window is floor on an input grown by the pads and stride - 1."""
    if not problem.ceil or problem.pad in SAME:
        return problem
    sizes = problem.spatial(problem.shape)
    per_axis = zip(sizes, pads_of(problem), problem.explain().stride, strict=True)
    grown = tuple(size + sum(pads) + stride - 1 for size, pads, stride in per_axis)
    kept = replace(
        problem.with_sizes(problem.shape[0], problem.channels, grown), pad=None, ceil=False
    )
    return problem if output_size(kept) == output_size(problem) else kept


def as_norm(problem: Problem) -> Problem:
    return replace(problem, op="lp", p=2) if problem.op == "rms" else problem


def as_rms(problem: Problem) -> Problem:
    require(problem.p in (None, 2), "it has no Lp pooling but L2", remedies.BY_POWERS)
    return replace(problem, op="rms", p=None) if problem.op == "lp" else problem


def dividing_by_inside(problem: Problem) -> Problem:
    return replace(problem, divisor="inside")


def dividing_within_pads(problem: Problem) -> Problem:
    """Counted pads end where they are declared, even if ceil takes a window beyond them."""
    return replace(problem, divisor="padded") if problem.divisor == "window" else problem


def to_tflite(problem: Problem) -> Problem:
    problem = dividing_by_inside(as_rms(problem))
    if problem.global_:
        is_mean = problem.op == "avg" and (requantises(problem) or problem.axes == 3)
        return replace(problem, dialect="tflite-mean" if is_mean else "tflite")
    return nearest(problem, [replace(problem, pad=pad, ceil=False) for pad in ("valid", "same")])


def to_xnnpack(problem: Problem) -> Problem:
    """The delegate takes a MEAN, and leaves integer pools to the builtin kernels."""
    if problem.global_ and problem.op == "avg":
        return replace(dividing_by_inside(problem), dialect="tflite-xnnpack")
    return to_tflite(problem)


def to_onnxruntime(problem: Problem) -> Problem:
    problem = as_norm(problem)
    if problem.global_ or problem.op == "unpool":
        return problem
    resolved = problem.explain()
    if problem.pad in SAME:
        sizes = problem.spatial(problem.shape), output_size(problem)
        per_axis = zip(*sizes, resolved.window, resolved.stride, strict=True)
        reads_all = all((out - 1) * step + taps >= size for size, out, taps, step in per_axis)
        require(reads_all, "auto_pad turns negative here, so windows may move or the layer fail")
        problem = replace(problem, pad=pads_of(replace(problem, dilation=None)))
    padded = zip(pads_of(problem), resolved.window, strict=True)
    fits = all(max(pads) < taps for pads, taps in padded)
    require(fits, "a pad must be smaller than the window")
    return problem


def to_torch(problem: Problem) -> Problem:
    problem = dividing_within_pads(as_norm(problem))
    has_quantised_indices = problem.return_indices and problem.input_quant
    require(not has_quantised_indices, "it gives no quantised indices", remedies.IN_FLOAT)
    is_odd_power = problem.op == "lp" and (problem.p or 2) % 2 != 0
    require(not is_odd_power, "its Lp pooling takes no magnitudes", "take the magnitudes first")
    if problem.global_ or problem.op == "unpool":
        return problem
    require(
        problem.op == "max" or not problem.dilation,
        "it dilates only max pooling",
        remedies.BY_SLICES,
    )
    per_axis = list(zip(pads_of(problem), problem.explain().window, strict=True))
    leading = [min(pads[0], taps // 2) for pads, taps in per_axis]
    widest = [min(max(pads), taps // 2) for pads, taps in per_axis]
    candidates = [
        replace(problem, pad=tuple((pad, pad) for pad in pads), ceil=ceil)
        for pads in (leading, widest)
        for ceil in (problem.ceil, not problem.ceil)
    ]
    ported = nearest(problem, candidates)
    if problem.op == "lp":
        whole = replace(ported, pad=None, ceil=False)
        require(pads_of(problem) == pads_of(whole), "its Lp pooling has no pads")
        require(output_size(whole) == output_size(ported), "it scales up a partial Lp window")
    return ported


def to_qnnpack(problem: Problem) -> Problem:
    ported = to_torch(problem)
    if problem.op == "max":
        require(problem.axes < 3, "it has no 3-D max pooling", remedies.IN_TWO_STEPS)
        padded = ported.ceil or any(map(any, pads_of(ported)))
        require(not (padded and ported.dilation), "a dilated max reads edge pixels as padding")
    ignores_divisor = problem.op == "avg" and problem.axes < 3 and not ported.ceil
    return replace(ported, divisor="window") if ignores_divisor else ported


def to_onednn(problem: Problem) -> Problem:
    """It gets ceil from larger end pads, so a divisor that counts pads counts those too."""
    if problem.op != "avg" or problem.divisor == "inside":
        return problem
    zero_point = problem.input_quant[1] if problem.input_quant else 0
    padded = problem.ceil or any(map(any, pads_of(problem)))
    require(not (padded and zero_point), "it counts pads as stored zeros, not as the zero point")
    return replace(problem, divisor="window")


def to_acl(problem: Problem) -> Problem:
    return keeping_last_window(dividing_within_pads(as_rms(problem)))


def to_mindspore(problem: Problem) -> Problem:
    return keeping_last_window(dividing_by_inside(problem))


def as_dtype(problem: Problem, dtype: str) -> Problem:
    """Between s8 and u8, converters move the stored values and the zero points by 128."""
    if dtype == problem.dtype:
        return problem

    def moved(quant: Quant | None) -> Quant:
        scale, zero_point = quant or problem.input_quant or (1.0, 0)
        return scale, zero_point + (128 if dtype == "u8" else -128)

    quants = moved(problem.input_quant), moved(problem.output_quant)
    return replace(problem, dtype=dtype, input_quant=quants[0], output_quant=quants[1])


@dataclass(frozen=True)
class Runtime:
    name: str
    dialect: str
    adapt: Callable[[Problem], Problem]
    integers: tuple[str, ...] = ("s8", "u8")
    floats: bool = True
    ops: tuple[str, ...] = ("max", "avg")
    general: bool = False  # It has dilation and 3-D windows.
    channels_first: bool = False
    reduces: bool = True  # It has operators for a global sum and minimum.

    @property
    def family(self) -> str:
        return self.name.partition("-")[0]

    def check_operator(self, problem: Problem) -> None:
        remedy = remedies.BY_SCATTER if problem.op == "unpool" else remedies.BY_POWERS
        require(problem.op in self.ops, f"it has no {problem.op} operator", remedy)
        gives_indices = "unpool" in self.ops or not problem.return_indices
        require(gives_indices, "it gives no indices", remedies.FIND_INDICES)
        require(self.general or not problem.dilation, "it has no dilation", remedies.BY_SLICES)
        is_reduction = self.family == "tflite" and problem.global_ and problem.op in ("avg", "max")
        has_axes = self.general or is_reduction or problem.axes < 3
        require(has_axes, "it has no 3-D pooling", remedies.IN_TWO_STEPS)
        has_dtype = problem.dtype not in ("s16", "u16") or problem.dtype in self.integers
        require(has_dtype, f"it has no {problem.dtype} pooling", remedies.IN_FLOAT)

    def port(self, problem: Problem) -> Problem:
        """The problem as this runtime solves it, still in the layer's layout and type."""
        if problem.is_sum or problem.op == "min":
            remedy = remedies.SCALE_THE_MEAN if problem.is_sum else remedies.NEGATE_THE_MAX
            require(self.reduces, "it has no such reduction", remedy)
            return problem
        self.check_operator(problem)
        ported = self.adapt(replace(problem, dialect="default"))
        if ported.dialect == "default":
            ported = replace(ported, dialect=self.dialect)
        try:
            ported.explain()
        except ValueError as error:  # The geometry is valid, so it is the dialect that refuses.
            reason = "it cannot change the scale or zero point"
            raise UnsupportedError(reason, remedies.REQUANTISE_AFTER) from error
        return ported

    def stored(self, problem: Problem) -> Problem:
        """An integer problem in the layout and type that this runtime holds it in."""
        spatial = problem.spatial(problem.shape)
        shape = arrange(problem.shape[0], problem.channels, spatial, self.channels_first)
        dtype = problem.dtype if problem.dtype in self.integers else self.integers[0]
        return replace(as_dtype(problem, dtype), shape=shape, channels_first=self.channels_first)


NORMS = ("max", "avg", "rms", "lp")
ALL_OPS = (*NORMS, "unpool")
TORCH = Runtime("torch", "torch", to_torch, ops=ALL_OPS, general=True, channels_first=True)
TFLITE = Runtime("tflite", "tflite", to_tflite, ("s8", "u8", "s16"), ops=NORMS)
RUNTIMES = (
    TFLITE,
    replace(TFLITE, name="tflite-xnnpack", adapt=to_xnnpack, floats=False),
    Runtime("cmsis-nn", "tflite", dividing_by_inside, ("s8", "s16"), floats=False, reduces=False),
    Runtime("onnxruntime", "onnxruntime", to_onnxruntime, ops=ALL_OPS, general=True),
    TORCH,
    replace(TORCH, name="torch-channels-last", floats=False, channels_first=False),
    Runtime("torch-qnnpack", "torch-qnnpack", to_qnnpack, ("u8",), floats=False, general=True),
    Runtime("onednn", "onednn", to_onednn, general=True),
    Runtime("acl", "acl", to_acl, ("u8",), ops=NORMS, channels_first=True),
    Runtime("mindspore", "mindspore", to_mindspore, ("s8",)),
)
TARGETS = tuple(runtime.name for runtime in RUNTIMES)


def runtimes_for(problem: Problem, targets: Collection[str]) -> list[Runtime]:
    """A runtime for integers gets a float layer only if it is asked for by name."""
    if targets:
        return [runtime for runtime in RUNTIMES if runtime.name in targets]
    return [runtime for runtime in RUNTIMES if runtime.floats or problem.dtype in INTEGERS]
