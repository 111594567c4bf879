"""A Comparison in the words of `nnpool compare`. A test holds the two texts equal."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nnpool._results import Finding, Heading

VALUE_COLUMN = 16
DIVIDE_PADDED = 1  # NNPOOL_DIVIDE_PADDED
CHANGES = {"mix-up": "matches", "closest": "closest"}


def report_of(heading: Heading, matches: list[str], findings: list[Finding]) -> str:
    cause = findings[0].cause
    paragraphs = [summary(heading, matches, cause), *(paragraph(f, heading) for f in findings)]
    is_a_riddle = cause in ("shape", "unknown") and findings[-1].kind not in CHANGES
    if heading.expected_shape and is_a_riddle:
        paragraphs.append(
            "No usual mix-up gives that output. Check --layout, --window and --stride."
        )
    return "\n\n".join(paragraphs)


def sizes(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def summary(heading: Heading, matches: list[str], cause: str) -> str:
    rows = {
        "op": heading.op,
        "dtype": heading.dtype,
        "layout": heading.layout,
        "input shape": sizes(heading.input_shape),
        "output shape": sizes(heading.output_shape),
    }
    if heading.expected_shape:
        none = "none, because of a kept last window" if cause == "kept last window" else "none"
        rows["expected shape"] = sizes(heading.expected_shape)
        rows["matches"] = ", ".join(matches) or none
    return "\n".join(key.ljust(VALUE_COLUMN) + value for key, value in rows.items())


def paragraph(finding: Finding, heading: Heading) -> str:
    expects = bool(heading.expected_shape)
    start = change(finding, heading) if finding.kind in CHANGES else ""
    lines = [start + (", ".join(finding.dialects) or "none"), verdict(finding, expects)]
    if expects and finding.compared and (heading.dtype, heading.op) == ("f32", "avg"):
        gives = "gives" if finding.exact_if_ordered else "does not give"
        lines.append(f"--ordered {gives} the exact bits")
    if finding.skipped:
        lines.append(
            "but for a kept last window: it starts beyond the input, so nnpool drops it, and "
            f"its {finding.skipped} outputs are not compared"
        )
    return "\n  ".join(lines)


def change(finding: Finding, heading: Heading) -> str:
    removed = finding.remove
    if heading.include_pad and finding.desc["divisor_rule"] != DIVIDE_PADDED:
        removed = f"{removed} --include-pad".lstrip()
    parts = {"with": finding.add, "without": removed}
    text = " and ".join(f"{word} {flags}" for word, flags in parts.items() if flags)
    if finding.skipped:
        text += ", and a kept last window" if text else "with a kept last window"
    return f"{CHANGES[finding.kind]} {text or 'as given'}: "


def verdict(finding: Finding, expects: bool) -> str:
    if finding.kind == "refusal":
        return f"refused: {finding.detail}"
    why = f"{finding.cause}: {finding.detail}"
    share = f"{finding.differing} of {finding.compared}"
    if finding.differing and finding.largest_difference == 0:
        return f"{share} indices differ; {why}"
    if finding.differing:
        return f"{share} outputs differ, by at most {finding.largest_difference:g}; {why}"
    if not finding.match:
        return why
    if finding.exact:
        return "the same bits" if expects else "the result that the others are compared with"
    return f"within the bound for floats, and at most {finding.largest_difference:g} apart"
