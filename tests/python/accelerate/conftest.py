import pytest


@pytest.fixture
def whatever_the_speed(monkeypatch):
    """The block takes every call that it can, so that small tensors test nnpool too."""
    from nnpool.torch import _dispatcher

    monkeypatch.setattr("nnpool._torch_problem.wins", lambda work: True)
    _dispatcher.forget_routes()
    yield
    _dispatcher.forget_routes()
