"""Many small PyOpenCL array operations, each with a new buffer and event."""
import numpy
import pyopencl
import pyopencl.array


def main() -> None:
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    values = pyopencl.array.zeros(queue, 16384, numpy.float32)
    for step in range(20000):
        values = 0.5 * values + 1
        if step % 100 == 99:
            values.get()


main()
