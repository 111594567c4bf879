"""Opens a model on the runtime of its format, and turns a refusal into one line."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from textwrap import shorten
from typing import Protocol

from nnpool.report.against.trace import Array, Port, Trace
from nnpool.report.layer import FileError, NotAnalysedError

# For each format: the runtime's name, and the extra that installs it.
RUNTIMES = {"onnx": ("ONNX Runtime", "onnxruntime"), "tflite": ("LiteRT", "litert")}
LONGEST_REASON = 400  # LiteRT repeats its complaint for every tensor.


class Session(Protocol):
    ports: list[Port]

    def run(self, inputs: Sequence[Array]) -> Trace: ...


@contextmanager
def without_logs() -> Iterator[None]:
    """The runtimes log from C++, and LiteRT has no switch for it."""
    with open(os.devnull, "wb") as nowhere:
        saved = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)


class Runner:
    def __init__(self, path: Path, kind: str) -> None:
        self.path, self.format = path, kind
        self.runtime, extra = RUNTIMES[kind]
        try:
            with without_logs():
                module = import_module(f"nnpool.report.against.{kind}_session")
        except ImportError as error:
            raise FileError(f"{path}: {error}; install the extra nnpool[{extra}]") from error
        with self.refusals():
            self.session: Session = module.Session(path)
        self.ports = self.session.ports

    def run(self, inputs: Sequence[Array]) -> Trace:
        with self.refusals():
            return self.session.run(inputs)

    @contextmanager
    def refusals(self) -> Iterator[None]:
        try:
            with without_logs():
                yield
        except MemoryError:
            raise
        except (FileError, NotAnalysedError) as error:
            raise FileError(f"{self.path}: {error}") from error
        except Exception as error:  # ONNX Runtime's errors have no other base in common.
            reason = shorten(str(error), LONGEST_REASON)
            raise FileError(f"{self.path}: {self.runtime} refuses it: {reason}") from error
