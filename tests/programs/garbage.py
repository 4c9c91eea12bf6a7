"""Leaves its buffers in reference cycles, which only the garbage collector frees."""
import gc

import pyopencl as cl

gc.disable()
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
for _ in range(8):
    cycle = [cl.Buffer(context, cl.mem_flags.READ_WRITE, 16 << 20)]  # at: result
    cycle.append(cycle)
    cl.enqueue_copy(queue, bytearray(4), cycle[0])
del cycle
gc.collect()
