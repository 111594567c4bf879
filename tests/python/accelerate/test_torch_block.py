"""What accelerate() takes, what it leaves to PyTorch, and what it restores."""

import contextlib
import threading

import pytest

torch = pytest.importorskip("torch", reason="`make check-torch` runs these")

import nnpool  # noqa: E402
from nnpool.torch import accelerate  # noqa: E402
from torch.autograd import forward_ad  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402

nn, F = torch.nn, torch.nn.functional
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


class Tagged(torch.Tensor):
    pass


@pytest.fixture
def x():
    return torch.randn(2, 3, 8, 8, generator=torch.Generator().manual_seed(1))


@pytest.fixture
def net():
    return nn.Sequential(nn.MaxPool2d(2), nn.AvgPool2d(3, 1, 1), nn.AdaptiveAvgPool2d(2))


@pytest.mark.parametrize(
    "call",
    [
        nn.MaxPool2d(3, 2, 1, ceil_mode=True),
        nn.MaxPool3d(2, return_indices=True),
        nn.AvgPool2d(2, divisor_override=3),
        nn.AdaptiveMaxPool2d((None, 3)),
        nn.AdaptiveAvgPool3d(1),
        lambda x: nn.AvgPool1d(2)(x[0]),
        lambda x: torch.max_pool2d(x, [3], [], [1], [2], True),
        lambda x: torch.max_pool1d_with_indices(x[0], 2),
        lambda x: F.avg_pool2d(input=x, kernel_size=2, stride=None),
        lambda x: F.max_pool2d(x.to(torch.uint8), 2),
        lambda x: F.max_pool2d(nn.Parameter(x), 2),
        lambda x: torch.ops.aten.avg_pool2d(x, [2, 2]),
    ],
)
@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_every_spelling_is_taken(x, call, mode):
    with mode():
        expected = call(x)
        with accelerate() as calls:
            got = call(x)
    torch.testing.assert_close(got, expected, check_stride=True)
    assert (calls.taken, calls.passed) == (1, 0)


@pytest.mark.filterwarnings("ignore:.*quantized tensor creation")
@pytest.mark.parametrize(
    ("reason", "convert"),
    [
        ("device", lambda x: x.to("meta")),
        ("tensor", lambda x: x.as_subclass(Tagged)),
        ("tensor", lambda x: x.to_mkldnn()),
        ("dtype", lambda x: torch.quantize_per_tensor(x, 0.1, 128, torch.qint32)),
        ("tensor", torch._neg_view),
        ("dtype", lambda x: x.long()),
        ("empty", lambda x: x[:0]),
    ],
)
def test_other_tensors_are_passed_on(x, reason, convert):
    x = convert(x)
    expected = F.max_pool2d(x, 2)
    with accelerate() as calls:
        got = F.max_pool2d(x, 2)
    assert (calls.taken, calls.reasons) == (0, {reason: 1})
    assert (type(got), got.layout, got.shape) == (type(expected), expected.layout, expected.shape)
    assert x.is_meta or torch.equal(got.to_dense(), expected.to_dense())


@pytest.mark.filterwarnings("ignore:.*(nested tensors|Sparse)")
@pytest.mark.parametrize(
    "convert", [torch.Tensor.to_sparse, lambda x: torch.nested.nested_tensor(list(x))]
)
def test_unsupported_tensors_get_pytorchs_error(x, convert):
    with accelerate() as calls, pytest.raises(NotImplementedError, match="aten::avg_pool2d"):
        F.avg_pool2d(convert(x), 2)
    assert calls.reasons == {"tensor": 1}


def tangent(net, x):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(net(forward_ad.make_dual(x, x + 1))).tangent


@pytest.mark.parametrize(
    "transform",
    [
        tangent,
        lambda net, x: torch.vmap(net)(x),
        lambda net, x: torch.func.grad(lambda x: net(x).sum())(x),
        lambda net, x: torch.func.jvp(net, (x,), (x + 1,)),
        lambda net, x: torch.func.functionalize(net)(x),
    ],
)
def test_transforms_give_the_same(x, net, transform):
    expected = transform(net, x)
    with accelerate() as calls:
        torch.testing.assert_close(transform(net, x), expected)
    assert calls.taken + calls.passed > 0


@pytest.mark.parametrize(
    "capture",
    [
        lambda net, x: torch.jit.trace(net, x, check_trace=False),
        lambda net, x: torch.jit.script(net),
        lambda net, x: torch.fx.symbolic_trace(net),
        lambda net, x: make_fx(net, tracing_mode="symbolic")(x),
        lambda net, x: make_fx(net)(x),
        lambda net, x: torch.export.export(net, (x,)).module(),
        lambda net, x: torch.export.export(net, (x,), strict=True).module(),
    ],
)
def test_captured_graphs_hold_the_pooling(x, net, capture):
    with accelerate():
        graph = capture(net, x)
    assert torch.equal(graph(-x), net(-x))


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_compiling_needs_no_graph_break(x, net, backend):
    torch.compiler.reset()
    compiled = torch.compile(net, backend=backend, fullgraph=True)
    with accelerate() as calls:
        got = compiled(x), compiled(-x)
    assert calls.reasons["tracing"] >= 3
    assert set(calls.reasons) == {"tracing"}
    torch.testing.assert_close(got, (net(x), net(-x)))


def test_the_compiler_leaves_nnpools_own_code_alone(x, net):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    uncompiled = torch.compiler.disable(lambda x: F.avg_pool2d(x, 2), recursive=False)
    with accelerate() as calls:
        got = torch.compile(lambda x: uncompiled(x), backend=backend)(x)
    assert torch.equal(got, F.avg_pool2d(x, 2))
    assert (calls.taken, calls.passed, graphs) == (1, 0, [])


def test_a_block_within_a_compiled_function(x, net):
    @torch.compile(backend="eager")
    def run(x):
        with accelerate():
            return net(x)

    torch.testing.assert_close(run(x), net(x))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("kind", ["max", "avg", "adaptive_max", "adaptive_avg"])
@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.usefixtures("whatever_the_speed")
def test_autocast_gives_pytorchs_type(x, axes, kind, dtype):
    function, x = getattr(F, f"{kind}_pool{axes}d"), (x[0] if axes == 1 else x).to(dtype)
    with accelerate(), contextlib.suppress(RuntimeError):
        function(x, 2)  # How this goes is remembered, and must not be used under autocast.
    with torch.autocast("cpu"):
        expected = function(x, 2)
        with accelerate():
            torch.testing.assert_close(function(x, 2), expected)


def test_other_threads_are_unaffected(x, net):
    keys = []

    def work():
        net(x)
        keys.append(torch._C._dispatch_tls_local_include_set().raw_repr())

    work()
    with accelerate() as calls:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    assert (calls.taken, calls.passed) == (0, 0)
    assert keys[0] == keys[1]


def test_nesting_and_exceptions_restore_everything(x, net):
    before = torch._C._dispatch_tls_local_include_set().raw_repr()
    with accelerate() as outer:
        with pytest.raises(RuntimeError, match="pad should be"), accelerate() as inner:
            F.max_pool2d(net(x), 2, padding=2)
        net(x)
    net(x)
    assert (inner.taken, inner.reasons) == (3, {"arguments": 1})
    assert (outer.taken, outer.passed) == (6, 1)
    assert torch._C._dispatch_tls_local_include_set().raw_repr() == before


def test_pytorchs_thread_count_is_the_limit(x, monkeypatch):
    limits, run, before = [], nnpool.torch.run_prepared, torch.get_num_threads()

    def spy(plan, threads, *buffers):
        limits.append(threads)
        run(plan, threads, *buffers)

    monkeypatch.setattr(nnpool.torch, "run_prepared", spy)
    with accelerate():
        for threads in (1, 3, before):
            torch.set_num_threads(threads)
            F.max_pool2d(x, 2)
    assert limits == [1, 3, before]


def test_tensors_stay_resizable(x):
    with accelerate():
        tensors = (x, *F.max_pool2d(x, 2, return_indices=True))
    assert all(tensor.untyped_storage().resizable() for tensor in tensors)


def test_an_unaligned_tensor(x):
    stored = bytearray(b"\0" + x.numpy().tobytes())
    unaligned = torch.frombuffer(stored, dtype=x.dtype, offset=1).view(x.shape)
    with accelerate() as calls:
        y = F.max_pool2d(unaligned, 2)
    assert calls.taken == 1
    assert torch.equal(y, F.max_pool2d(x, 2))


def test_an_open_block_cannot_be_entered_again(x):
    block = accelerate()
    with block as calls:
        with pytest.raises(RuntimeError, match="open already"), block:
            pass
        F.max_pool2d(x, 3, 2)
    assert calls.taken + calls.passed == 1
    with block as again:
        assert again is not calls


def test_a_block_that_inference_mode_cuts_short_warns(x):
    @torch.inference_mode()
    def stream():
        with accelerate():
            for _ in range(3):
                yield F.max_pool2d(x, 3, 2)

    with pytest.warns(RuntimeWarning, match="around the loop"):
        assert len(list(stream())) == 3
