"""Leaks kernels through PyOpenCL, by its fault or by the program's own."""
import ctypes
import sys

import pyopencl

context = pyopencl.create_some_context(interactive=False)
program = pyopencl.Program(context, "kernel void k() {}").build()
if sys.argv[1] == "binding":
    program.all_kernels()
else:
    kernel = pyopencl.Kernel(program, "k")
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(kernel))
