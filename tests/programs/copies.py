"""Dies holding the event of a copy, which PyOpenCL makes without the GIL."""
import os

import numpy
import pyopencl

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
buffer = pyopencl.Buffer(context, 0, 64)  # at: buffer
copied = pyopencl.enqueue_copy(queue, buffer, numpy.zeros(16, numpy.float32))  # at: copy
os._exit(0)
