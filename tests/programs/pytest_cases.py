"""A user's tests. Those with "leaks" in their names do."""
import ctypes
import functools

import pyopencl
import pytest

hoard = []
latest = None
tries = []
event_makers = iter([pyopencl.enqueue_marker, pyopencl.enqueue_barrier])


@pytest.fixture(scope="module")
def context():
    return pyopencl.create_some_context(interactive=False)


@pytest.fixture
def basket():
    buffers = []
    yield buffers
    buffers.clear()


@functools.cache
def table_for(context, size):
    return pyopencl.Buffer(context, 0, size)


def test_before(context):
    assert pyopencl.Buffer(context, 0, 64).size == 64


def test_leaks_buffers(context, tmp_path):
    (tmp_path / "once").mkdir()
    hoard.extend(pyopencl.Buffer(context, 0, 64) for _ in range(2))  # at: hoard


def test_makes_a_cycle(context):
    cycle = [pyopencl.Buffer(context, 0, 64)]
    cycle.append(cycle)
    assert cycle[0].size == 64


def test_keeps_only_the_latest(context):
    global latest
    latest = pyopencl.Buffer(context, 0, 64)


def test_leaves_it_to_a_fixture(context, basket):
    basket.append(pyopencl.Buffer(context, 0, 64))


def test_passes_only_once(context):
    tries.append(pyopencl.Buffer(context, 0, 64))
    assert len(tries) == 1


@pytest.mark.no_clleak
def test_is_exempt(context):
    hoard.append(pyopencl.Buffer(context, 0, 64))


def test_leaks_a_handle(context):
    buffer = pyopencl.Buffer(context, 0, 32)
    ctypes.CDLL("libOpenCL.so.1").clRetainMemObject(ctypes.c_void_p(buffer.int_ptr))


def test_leaks_by_another_call_when_run_again(context):
    queue = pyopencl.CommandQueue(context)
    hoard.append(next(event_makers)(queue))
    queue.finish()


def test_fills_a_cache_as_the_last_of_its_module(context):
    assert table_for(context, 128).size == 128
