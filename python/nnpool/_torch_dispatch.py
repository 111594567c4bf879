"""Intercepts chosen PyTorch operators on one thread, at no cost to the others.

A TorchFunctionMode would send every operator through Python, which costs a network of small layers
more than pooling gains, and it turns off the fused Transformer kernels. A dispatch key that all
other operators fall through does neither. PyTorch's private names are confined to this file.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeAlias

import torch

from nnpool._core import make_router
from nnpool._torch_block import thread
from nnpool._torch_call import Call, Operator, Quantisation

Result: TypeAlias = torch.Tensor | tuple[torch.Tensor, torch.Tensor]
Arguments: TypeAlias = tuple[Any, ...]
# A function for the tensor, and its further arguments.
Way: TypeAlias = tuple[Callable[..., Result], Arguments]
# The reason why PyTorch runs a call, or None if nnpool does, and then the way.
_Route: TypeAlias = tuple[str | None, Callable[..., Result], Arguments]

_ROUTES_KEPT = 1024  # For each operator.
# PyTorch leaves this key to outside code. It comes before autograd, where max_pool2d has not yet
# been rewritten as the slower max_pool2d_with_indices.
_ABOVE_AUTOGRAD = "DeferredInit"
# Only a random generator carries this key, so a pooling call has it only when record() adds it.
_BELOW_AUTOGRAD = "CustomRNGKeyId"
_ORDINARY_KEYS = (
    _ABOVE_AUTOGRAD,
    "AutocastCPU",
    "AutogradCPU",
    "ADInplaceOrView",
    "BackendSelect",
    "QuantizedCPU",
    "CPU",
)
_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


def _shortened(arguments: Arguments, axes: int) -> Arguments:
    """PyTorch's bindings read one number sooner than a list that repeats it."""
    return tuple(a[0] if isinstance(a, list) and a and a == a[:1] * axes else a for a in arguments)


class _Recording(threading.local):
    def __init__(self) -> None:
        self.ways: list[Way] = []  # More than one if a saved-tensor hook pools too.


class Dispatcher:
    """Looks up every private name when it is made, so that a missing one fails there."""

    def __init__(self) -> None:
        private: Any = torch
        self._core = core = private._C
        self._key = core._dispatch_key_parse(_ABOVE_AUTOGRAD)
        self._is_included = core._dispatch_tls_is_dispatch_key_included
        self._set_included = core._dispatch_tls_set_dispatch_key_included
        self._set_excluded = core._dispatch_tls_set_dispatch_key_excluded
        self._compile_context = private._guards.CompileContext.try_get
        self._dispatch_mode = private.utils._python_dispatch._get_current_dispatch_mode
        self._forward_ad = private.autograd.forward_ad
        int(self._forward_ad._current_level)  # The router reads it on every call.
        self._engine = core._get_qengine
        self._engine_name = private.backends.quantized._get_qengine_str
        # The allocator of compiled graphs, which takes half the time of torch.empty_strided().
        self.empty: Callable[..., torch.Tensor] = core._dynamo.guards._empty_strided_cpu
        self.empty_quantised: Callable[..., torch.Tensor] = private._empty_affine_quantized

        self._own_keys = self._keys(_ABOVE_AUTOGRAD)
        self._autocast = self._feature_bit("AutocastCPU")
        self._autograd = self._feature_bit("AutogradCPU")
        self._keys_below: dict[int, object] = {}
        self._routes: list[dict[object, _Route]] = []
        self._recording = _Recording()
        self._recording_keys = self._keys("AutogradCPU", _BELOW_AUTOGRAD, "CPU")
        self._recorders: dict[str, Callable[..., Result]] = {}

        # Registrations last as long as their library, and do nothing on a thread without the key.
        self._every_operator = private.library.Library("_", "IMPL")
        self._every_operator.fallback(torch.library.fallthrough_kernel, _ABOVE_AUTOGRAD)
        self._aten = private.library.Library("aten", "IMPL")
        self.hide_from_compiler(self.switch)

    def _keys(self, *names: str) -> Any:  # noqa: ANN401
        keys = self._core.DispatchKeySet(self._core.DispatchKey.Undefined)
        for name in names:
            keys = keys | self._core.DispatchKeySet(self._core._dispatch_key_parse(name))
        return keys

    def _feature_bit(self, name: str) -> int:
        return int(self._keys(name).raw_repr() & ~self._keys("CPU").raw_repr())

    def hide_from_compiler(self, function: Callable[..., object]) -> None:
        """As torch.compiler.disable, without importing the compiler or wrapping every call."""
        frames = self._core._dynamo.eval_frame
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
        vars(function)["_torchdynamo_disable"] = True  # Nor is it to be inlined.

    def switch(self, on: bool) -> bool:
        """Turns the interception on or off for the calling thread, and says whether it was on."""
        was_on: bool = self._is_included(self._key)
        self._set_included(self._key, on)
        return was_on

    def _why_unusual(self, x: torch.Tensor) -> str:
        jit: Any = torch.jit
        if jit.is_tracing() or torch.compiler.is_compiling() or self._compile_context():
            return "tracing"
        # The compiler also watches a graph's first run, through a dispatch mode of its own.
        if type(self._dispatch_mode()).__module__.startswith("torch._functorch."):
            return "tracing"
        return "tensor" if x.is_cpu else "device"

    def _quantisation_of(self, x: torch.Tensor) -> tuple[int, float, int] | None:
        try:
            return self._engine(), x.q_scale(), x.q_zero_point()
        except RuntimeError:  # Each channel has its own.
            return None

    def _describe(
        self, operator: Operator, key_bits: int, x: torch.Tensor, arguments: Arguments
    ) -> Call:
        quantisation: Quantisation | None = None
        if x.is_quantized and (found := self._quantisation_of(x)):
            quantisation = self._engine_name(found[0]), *found[1:]
        gradient = x.requires_grad and torch.is_grad_enabled() and bool(key_bits & self._autograd)
        autocast = bool(key_bits & self._autocast)
        tensor = tuple(x.shape), x.stride(), x.dtype
        return Call(operator, *tensor, arguments, gradient, autocast, quantisation)

    def _below(self, keys: Any) -> object:  # noqa: ANN401
        bits = keys.raw_repr()
        if bits not in self._keys_below:  # Subtracting is slow.
            self._keys_below[bits] = keys - self._own_keys
        return self._keys_below[bits]

    def intercept(self, name: str, operator: Operator, choose: Callable[[Call], Way | str]) -> None:
        """Asks `choose` how to run each new call of aten::`name`, or why PyTorch is to run it.

        It is asked only about ordinary calls: those on a plain tensor on the CPU, for which no
        tracer, transform or dispatch mode is waiting.
        """
        redispatch = getattr(torch.ops.aten, name).default._handle.redispatch_boxed
        # This is quicker, but starts from the top, where a mode would see the call a second time.
        binding = getattr(self._core._nn, name, None) or getattr(torch, name)
        routes: dict[object, _Route] = {}

        def go_on(x: torch.Tensor, keys: object, arguments: Arguments) -> Result:
            result: Result = redispatch(keys, x, *arguments)
            return result

        def decide(signature: object, call: Arguments) -> _Route:
            keys, x, arguments = call[0], call[1], call[2:]
            if not thread.open.blocks:
                # PyTorch's own workers inherit the key, and it stays on if a block ends elsewhere.
                self.switch(False)
            if signature is None:
                return self._why_unusual(x), go_on, (self._below(keys), arguments)
            self._set_excluded(self._key, True)  # The choice may try PyTorch's own pooling.
            try:
                way = choose(self._describe(operator, keys.raw_repr(), x, arguments))
            finally:
                self._set_excluded(self._key, False)
            route: _Route
            if isinstance(way, str):
                route = way, binding, _shortened(arguments, operator.axes)
            else:
                route = None, *way
            if len(routes) >= _ROUTES_KEPT:
                routes.clear()
            if isinstance(signature, tuple) and way == "speed":
                signature, _ = signature  # Reading the quantisation each time would add to it.
            routes[signature] = route
            return route

        for function in (go_on, decide, self._quantisation_of):
            self.hide_from_compiler(function)
        router = make_router(
            decide,  # Gives the route of a call whose signature is not in `routes`.
            routes,
            thread,  # Its open blocks count the call.
            _PLAIN_TYPES,
            ~self._keys(*_ORDINARY_KEYS).raw_repr(),
            self._forward_ad,
            torch.is_grad_enabled,
            self._feature_bit("QuantizedCPU"),
            self._quantisation_of,
            self._set_excluded,
            self._key,
        )
        self._aten.impl(name, router, _ABOVE_AUTOGRAD, with_keyset=True)
        self._routes.append(routes)

    def forget_routes(self) -> None:
        """For tests that change the rules after calls have been routed."""
        for routes in self._routes:
            routes.clear()

    def allow_recording(self, name: str) -> None:
        """Prepares record() for aten::`name`, which must have a derivative of its own."""

        def kernel(x: torch.Tensor, *_: object) -> Result:
            function, arguments = self._recording.ways[-1]
            return function(x, *arguments)

        self._aten.impl(name, kernel, _BELOW_AUTOGRAD)
        self._recorders[name] = getattr(torch.ops.aten, name).default._handle.redispatch_boxed

    def record(self, name: str, x: torch.Tensor, arguments: Arguments, way: Way) -> Result:
        """Calls aten::`name` through autograd, with `way` in place of the CPU's kernel.

        The graph gets PyTorch's own node and saved tensors, so a checkpoint may be made inside a
        block and recomputed outside it.
        """
        ways = self._recording.ways
        ways.append(way)
        try:
            return self._recorders[name](self._recording_keys, x, *arguments)
        finally:
            ways.pop()
