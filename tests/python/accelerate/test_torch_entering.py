"""The ways to enter and leave accelerate(), the mistaken ones, and a PyTorch that lacks a part."""

import asyncio
import itertools
import subprocess
import sys
import threading

import pytest

torch = pytest.importorskip("torch", reason="`make check-torch` runs these")

from nnpool.torch import accelerate  # noqa: E402


def included_keys():
    return torch._C._dispatch_tls_local_include_set().raw_repr()


def pool():
    return torch.nn.functional.max_pool2d(torch.ones(1, 2, 4, 4), 2)


def block():
    with accelerate() as calls:
        yield calls


@pytest.mark.parametrize("order", [*itertools.permutations(range(3))], ids=str)
def test_generators_leave_in_any_order(order):
    before = included_keys()
    generators = [block() for _ in order]
    counts = [next(generator) for generator in generators]
    for leaving in order:
        pool()
        generators[leaving].close()
    pool()
    assert [(counts[i].taken, counts[i].passed) for i in order] == [(1, 0), (2, 0), (3, 0)]
    assert included_keys() == before


def test_a_task_outlasts_the_one_that_entered_first():
    async def first():
        with accelerate() as calls:
            await asyncio.sleep(0)
        return calls

    async def second():
        with accelerate() as calls:
            await asyncio.sleep(0)
            for _ in range(5):
                pool()
        return calls

    async def both():
        return await asyncio.gather(first(), second())

    before = included_keys()
    assert [calls.taken for calls in asyncio.run(both())] == [0, 5]
    assert included_keys() == before


def test_a_generator_may_be_closed_on_another_thread():
    before, generator = included_keys(), block()
    calls = next(generator)
    thread = threading.Thread(target=generator.close)
    thread.start()
    thread.join()
    assert torch.equal(pool(), torch.ones(1, 2, 2, 2))
    assert (calls.taken, calls.passed) == (0, 0)
    assert included_keys() == before


def test_a_decorated_function_may_recurse():
    @accelerate()
    def keys_at(depth):
        return keys_at(depth - 1) if depth else included_keys()

    before = included_keys()
    with accelerate():
        inside = included_keys()
    assert keys_at(2) == inside != before
    assert included_keys() == before


def test_decorating_a_coroutine_warns():
    async def serve():
        pass

    with pytest.warns(RuntimeWarning, match="before a coroutine or generator starts"):
        accelerate()(serve)


def test_a_block_that_is_never_entered_warns():
    with pytest.warns(RuntimeWarning, match="does nothing by itself.*`with nnpool") as caught:
        accelerate()
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("argument", [torch.nn.MaxPool2d(2), pool])
def test_a_model_as_the_argument_is_told_how(argument):
    with pytest.raises(TypeError, match=r"inside `with nnpool\.torch\.accelerate\(\):`"):
        accelerate(argument)
    with pytest.raises(TypeError, match=r"inside `with nnpool\.torch\.accelerate\(\):`"):
        accelerate(model=argument)


WITHOUT_A_PART = """
import warnings, torch
parse = torch._C._dispatch_key_parse
{removal}
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    import nnpool.torch
    for _ in range(2):
        with nnpool.torch.accelerate() as calls:
            y = torch.max_pool2d(torch.arange(4.0).view(1, 1, 2, 2), 2)
print(y.item(), calls.taken, calls.passed, ["leaves it all" in str(w.message) for w in caught])
"""


@pytest.mark.parametrize(
    "removal",
    [
        "torch._C._dispatch_key_parse = lambda name: parse(name.replace('DeferredInit', 'Gone'))",
        "del torch._C._dispatch_tls_set_dispatch_key_included",
        "del torch._C._dynamo.eval_frame.set_code_exec_strategy",
        "del torch._C.DispatchKeySet.raw_repr",
    ],
)
def test_a_missing_private_part_warns_once(removal):
    script = WITHOUT_A_PART.format(removal=removal)
    run = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert run.stdout == "3.0 0 0 [True]\n", run.stderr
