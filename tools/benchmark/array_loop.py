"""Many small PyOpenCL array operations, each with a new buffer and event.

With "keep", it keeps some memory in each step.
"""
import sys

import numpy
import pyopencl
import pyopencl.array


def main() -> None:
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    values = pyopencl.array.zeros(queue, 16384, numpy.float32)
    keeps = "keep" in sys.argv
    kept = []
    for step in range(20000):
        values = 0.5 * values + 1
        if keeps:
            kept.append(numpy.ones(1024))  # the line that a heap profiler should name
        if step % 100 == 99:
            values.get()


main()
