"""The flags, output and exit status of `python -m nnpool`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import nnpool
from nnpool.report import as_header, as_json, as_text
from nnpool.report.analysis import entry_for
from nnpool.report.layer import FileError, UsageError
from nnpool.report.model_file import read_model
from nnpool.report.staged_file import staged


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
        epilog="Exit status: 0 done; 1 a file failed; 2 the flags are invalid.",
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


def report(options: argparse.Namespace) -> None:
    model = read_model(options.model, dict(options.dim))
    if options.emit_c and model.missing:
        raise UsageError(as_text.missing_sizes(model))
    entries = [entry_for(layer, model.format) for layer in model.layers]
    render = as_json.render if options.json else as_text.render
    text = render(str(options.model), model, entries)
    if options.emit_c:
        check_header(options.emit_c, options.model)
        with staged(options.emit_c, as_header.render(options.emit_c.stem, entries)):
            show(text)
    else:
        show(text)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        report(parse(arguments))
    except (FileError, UsageError, MemoryError) as error:
        print(f"nnpool: {as_text.printable(str(error) or 'out of memory')}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    return 0
