"""The flags, output and exit status of `python -m nnpool`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import nnpool
from nnpool.report import as_header, as_json, as_text
from nnpool.report.against.observation import Observation, observe
from nnpool.report.against.verdicts import summary
from nnpool.report.analysis import Entry, entry_for
from nnpool.report.layer import FileError, UsageError
from nnpool.report.model_file import read_model
from nnpool.report.progress import Progress
from nnpool.report.runtimes import TARGETS
from nnpool.report.staged_file import staged

CHECK_FAILED = 3


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def dim(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name or not size.isdecimal() or not 0 < int(size) < 2**31:
        raise argparse.ArgumentTypeError(f"{text} is not NAME=SIZE with a size from 1 to 2^31 - 1")
    return name, int(size)


def header(text: str) -> Path:
    if text == "-":
        raise argparse.ArgumentTypeError("give a file, as standard output holds the report")
    if not text.lower().endswith(".h"):  # so that it is none of a model's external data
        raise argparse.ArgumentTypeError(f"{text}: the header's name must end in .h")
    return Path(text)


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(
        prog="python -m nnpool",
        description="List a model's pooling layers, and what would change on other runtimes.",
        epilog="Exit status: 0 done; 1 a file failed; 2 the flags are invalid; 3 --check failed.",
        allow_abbrev=False,
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="an ONNX or TFLite file")
    parser.add_argument(
        "--dim",
        type=dim,
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="set a symbolic size; give it once for each",
    )
    parser.add_argument(
        "--against",
        type=Path,
        metavar="CONVERTED",
        help="run both models, and say which pooling layers the conversion changed",
    )
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="a real input of MODEL, as .npy; give it once for each",
    )
    parser.add_argument(
        "--target",
        choices=TARGETS,
        action="append",
        default=[],
        metavar="NAME",
        help="report only on this runtime; may be repeated: %(choices)s",
    )
    parser.add_argument(
        "--check", action="store_true", help="exit with 3 if a layer differs or would change"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--emit-c", type=header, metavar="FILE", help="also write a C header of the descriptors"
    )
    parser.add_argument("--version", action="version", version=f"nnpool {nnpool.__version__}")
    return parser.parse_args(arguments)


def check_header(path: Path, model: Path) -> None:
    try:
        if path.samefile(model) or not path.is_file():
            raise UsageError(f"--emit-c {path}: it is the model, or not a regular file")
    except FileNotFoundError:
        return
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error


def show(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        print(text, flush=True)
    except OSError as error:
        # Python would flush again as it exits, and print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise FileError(f"standard output: {error.strerror}") from error


def examine(options: argparse.Namespace, progress: Progress) -> Observation:
    dims = dict(options.dim)
    if options.against or options.input:
        return observe(options.model, options.against, options.input, dims, progress)
    model = read_model(options.model, dims)
    return Observation(model, [None] * len(model.layers))


def entries_of(seen: Observation, targets: Sequence[str], progress: Progress) -> list[Entry]:
    entries = []
    for number, layer in enumerate(seen.model.layers):
        progress.show(f"analysing layer {number + 1} of {len(seen.model.layers)}")
        entry = entry_for(layer, seen.model.format, targets, seen.activations[number])
        against = seen.verdicts[number].for_report() if seen.verdicts else None
        entries.append(replace(entry, against=against))
    return entries


def wants_predictions(options: argparse.Namespace) -> bool:
    """Beside a real conversion, they count only for the targets that were asked for."""
    return bool(options.target) or not options.against


def render(options: argparse.Namespace, seen: Observation, entries: list[Entry]) -> str:
    if options.json:
        return as_json.render(str(options.model), seen.model, entries)
    text = as_text.render(str(options.model), seen.model, entries, wants_predictions(options))
    if seen.verdicts:
        text += "\n\n" + as_text.printable(summary(options.against, seen.verdicts))
    return text


def fails_check(options: argparse.Namespace, seen: Observation, entries: list[Entry]) -> bool:
    differs = any(verdict.verdict == "differs" for verdict in seen.verdicts or ())
    return differs or (wants_predictions(options) and any(entry.would_change for entry in entries))


def report(options: argparse.Namespace) -> int:
    with closing(Progress()) as progress:
        seen = examine(options, progress)
        # A check that skipped layers for want of a size would pass for the wrong reason.
        if (options.emit_c or options.check) and seen.model.missing:
            raise UsageError(as_text.missing_sizes(seen.model))
        entries = entries_of(seen, options.target, progress)
    text = render(options, seen, entries)
    if options.emit_c:
        for model in filter(None, (options.model, options.against)):
            check_header(options.emit_c, model)
        with staged(options.emit_c, as_header.render(options.emit_c.stem, entries)):
            show(text)
    else:
        show(text)
    return CHECK_FAILED if options.check and fails_check(options, seen, entries) else 0


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return report(parse(arguments))
    except (FileError, UsageError, MemoryError) as error:
        print(f"nnpool: {as_text.printable(str(error) or 'out of memory')}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
