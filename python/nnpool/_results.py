"""What compare() and explain() return. The extension fills in the fields by position."""

from dataclasses import InitVar, dataclass, field
from typing import Any, Literal

from nnpool._comparison_text import report_of


@dataclass(frozen=True)
class Launch:
    """One kernel command on an OpenCL device: an nnpool_opencl_launch of <nnpool/opencl.h>."""

    items: int  # The work-items in all.
    group_items: int  # Those in each work-group.
    item_loads: int  # The most loads that one of them makes.


@dataclass(frozen=True)
class Explanation:
    """What a problem resolves to. Adaptive pooling has its largest bin as window, and stride 0."""

    output_shape: tuple[int, ...]
    window: tuple[int, ...]
    stride: tuple[int, ...]
    dilation: tuple[int, ...]
    pad_before: tuple[int, ...]
    pad_after: tuple[int, ...]
    kernel: str
    workspace_bytes: int  # For each thread.
    flags: str  # With these, the nnpool command repeats the problem.
    desc: dict[str, Any]  # The fields of nnpool_desc, with arrays cut to the rank.
    launches: tuple[Launch, ...] = ()  # In order. The CPU has none.


@dataclass(frozen=True)
class Finding:
    """Dialects with one result or one refusal: an nnpool_finding of <nnpool/compare.h>."""

    kind: Literal["group", "refusal", "mix-up", "closest"]
    dialects: list[str]
    match: bool
    exact: bool
    exact_if_ordered: bool
    compared: int
    differing: int
    skipped: int
    largest_difference: float
    cause: str
    detail: str
    add: str  # The change of geometry, as flags of the nnpool command.
    remove: str
    desc: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Heading:
    """The problem of a Comparison, as its report needs it."""

    op: str
    dtype: str
    layout: str
    input_shape: tuple[int, ...]
    output_shape: tuple[int, ...]
    expected_shape: tuple[int, ...]  # Empty if nothing is expected.
    include_pad: bool


@dataclass(frozen=True)
class Comparison:
    """The dialects that give `expected` and `indices`, and the findings, the nearest first.

    It prints as the report of `nnpool compare`.
    """

    matches: list[str]
    findings: list[Finding]
    heading: InitVar[Heading | None] = None  # No field, so astuple() still has two items.

    def __post_init__(self, heading: Heading | None) -> None:
        vars(self)["_heading"] = heading

    def __repr__(self) -> str:
        heading = vars(self).get("_heading")
        if heading is None or not self.findings:  # compare() did not make this one.
            return f"Comparison(matches={self.matches!r}, findings={self.findings!r})"
        return report_of(heading, self.matches, self.findings)
