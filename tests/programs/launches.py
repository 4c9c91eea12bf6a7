"""Keeps the events of one kernel's launches from two lines, and ends with no clean-up."""
import os

import pyopencl

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
kernel = pyopencl.Program(context, "kernel void nothing(global int* data) {}").build().nothing
data = pyopencl.Buffer(context, pyopencl.mem_flags.READ_WRITE, 4)
events = []
for _ in range(3):
    events.append(kernel(queue, (1,), None, data))  # at: first
for _ in range(6):
    events.append(kernel(queue, (1,), None, data))  # at: second
queue.finish()
os._exit(0)
