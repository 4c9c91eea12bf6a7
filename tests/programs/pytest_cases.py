"""A user's tests, of which one leaks."""
import pyopencl
import pytest

cache = []


@pytest.fixture(scope="session")
def context():
    return pyopencl.create_some_context(interactive=False)


def test_before(context):
    assert pyopencl.Buffer(context, 0, 64).size == 64


def test_keeps_a_buffer(context):
    cache.append(pyopencl.Buffer(context, 0, 64))
    assert cache


def test_after(context):
    cycle = [pyopencl.Buffer(context, 0, 64)]
    cycle.append(cycle)
    assert cycle[0].size == 64
