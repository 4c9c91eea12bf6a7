"""PyOpenCL array arithmetic. With the argument "_exit" it ends in os._exit."""
import os
import sys

import numpy
import pyopencl
import pyopencl.array

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
values = pyopencl.array.to_device(queue, numpy.arange(64, dtype=numpy.float32))
for _ in range(10):
    values = 2 * values + 1
print(int(values.get()[0]), flush=True)
if "_exit" in sys.argv:
    os._exit(0)
