"""Intercepts chosen PyTorch operators on one thread, at no cost to the others.

A TorchFunctionMode would send every operator through Python, which costs a network of small layers
more than pooling gains, and it turns off the fused Transformer kernels. A dispatch key that all
other operators fall through does neither. PyTorch's private names are confined to this file.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import torch

_C: Any = torch._C
_forward_ad: Any = torch.autograd.forward_ad

# PyTorch leaves this key to outside code. It comes before autograd, where max_pool2d has not yet
# been rewritten as the slower max_pool2d_with_indices.
_KEY_NAME = "DeferredInit"
_KEY = _C._dispatch_key_parse(_KEY_NAME)
_KEY_SET = _C.DispatchKeySet(_KEY)


def _bits(*names: str) -> int:
    bits = 0
    for name in names:
        bits |= _C.DispatchKeySet(_C._dispatch_key_parse(name)).raw_repr()
    return bits


_ORDINARY = _bits(
    _KEY_NAME, "AutocastCPU", "AutogradCPU", "ADInplaceOrView", "BackendSelect", "CPU"
)

# Registrations last as long as their library, and do nothing on a thread without the key.
_library: Any = torch.library.Library
_every_operator = _library("_", "IMPL")
_every_operator.fallback(torch.library.fallthrough_kernel, _KEY_NAME)
_aten = _library("aten", "IMPL")


def _hide_from_compiler(function: Callable[..., object]) -> None:
    """As torch.compiler.disable, without importing the compiler or wrapping every call."""
    frames = _C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))


def intercept(name: str, handler: Callable[..., object]) -> None:
    """Offers aten::`name` to handler(ordinary, *arguments). PyTorch runs it if that gives None.

    `ordinary` says that the tensor is dense and on the CPU, and that no tracer, transform or
    dispatch mode is waiting for the call.
    """
    operator = getattr(torch.ops.aten, name).default

    def kernel(keys: Any, *arguments: object) -> object:  # noqa: ANN401
        ordinary = not keys.raw_repr() & ~_ORDINARY and _forward_ad._current_level < 0
        if (result := handler(ordinary, *arguments)) is not None:
            return result
        # PyTorch builds some pooling operators from others, which are not to be offered again.
        with _C._ExcludeDispatchKeyGuard(_KEY_SET):
            return operator.redispatch(keys - _KEY_SET, *arguments)

    _hide_from_compiler(kernel)
    _aten.impl(name, kernel, _KEY_NAME, with_keyset=True)


def intercepting() -> AbstractContextManager[None]:
    """Turns the handlers on for the calling thread."""
    guard: AbstractContextManager[None] = _C._IncludeDispatchKeyGuard(_KEY)
    return guard
