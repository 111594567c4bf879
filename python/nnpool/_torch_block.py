"""The accelerate() blocks that are open on each thread, and their counts."""

import inspect
import threading
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Returned = TypeVar("_Returned")

HOW_TO_USE = "run the model inside `with nnpool.torch.accelerate():`"
ENDED_EARLY = (
    "an inference_mode() that began before this accelerate() block ended inside it, and later "
    "calls went to PyTorch uncounted; open the block around the loop that drives the generator"
)


@dataclass
class Calls:
    """The pooling calls that a thread has made while an accelerate() block was open on it."""

    taken: int = 0
    """How many ran on nnpool."""
    reasons: Counter[str] = field(default_factory=Counter)
    """Those that ran on PyTorch, counted by reason."""

    @property
    def passed(self) -> int:
        """How many ran on PyTorch."""
        return self.reasons.total()


@dataclass
class _Open:
    """One thread's blocks, within reach of a generator that leaves its block on another thread."""

    blocks: tuple[Calls, ...] = ()


class _Thread(threading.local):
    def __init__(self) -> None:
        self.open = _Open()


thread = _Thread()


class Block:
    """What accelerate() gives: a context manager that is also a decorator."""

    _used = True  # The compiler makes copies without calling __init__(), which are not to warn.

    def __init__(self, switch: Callable[[bool], bool]) -> None:
        """`switch` turns interception on or off for this thread, and says whether it was on."""
        self._switch = switch
        self._entry: tuple[_Open, Calls] | None = None
        self._used = False

    def __enter__(self) -> Calls:
        if self._entry:
            raise RuntimeError("this block is open already; call accelerate() again for another")
        self._used = True
        self._switch(True)
        calls = Calls()
        thread.open.blocks += (calls,)
        self._entry = thread.open, calls
        return calls

    def __exit__(self, *exception: object) -> None:
        # Tasks and generators leave in any order, so nothing is restored from the time of entry.
        assert self._entry
        (owner, calls), self._entry = self._entry, None
        owner.blocks = tuple(other for other in owner.blocks if other is not calls)
        was_on = self._switch(bool(thread.open.blocks))
        if owner is thread.open and not was_on:
            warnings.warn(ENDED_EARLY, RuntimeWarning, stacklevel=2)

    def __call__(
        self, function: Callable[_Parameters, _Returned]
    ) -> Callable[_Parameters, _Returned]:
        self._used = True
        runs_later = (
            inspect.iscoroutinefunction,
            inspect.isgeneratorfunction,
            inspect.isasyncgenfunction,
        )
        if any(test(function) for test in runs_later):
            message = f"@accelerate() ends before a coroutine or generator starts: {HOW_TO_USE}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

        @wraps(function)
        def accelerated(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Returned:
            with Block(self._switch):
                return function(*args, **kwargs)

        return accelerated

    def __repr__(self) -> str:
        # A prompt keeps its last value alive, which puts off the warning below.
        return "<accelerate() block>" if self._used else f"<unused block: {HOW_TO_USE}>"

    def __del__(self) -> None:
        if not self._used:
            message = f"accelerate() does nothing by itself: {HOW_TO_USE}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
