"""Turns the collector off again and again while another thread calls OpenCL. Leaks a context."""
import ctypes
import gc
import sys
import threading
from ctypes import c_uint64, c_void_p

for library in sys.argv[1:]:
    ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
opencl = ctypes.PyDLL("libOpenCL.so.1")  # unlike CDLL, it stays in the interpreter during a call
opencl.clCreateContextFromType.restype = c_void_p
any_device = c_uint64(0xFFFFFFFF)
context = opencl.clCreateContextFromType(None, any_device, None, None, None)  # at: context


def call_opencl():
    for _ in range(20000):
        opencl.clRetainContext(c_void_p(context))
        opencl.clReleaseContext(c_void_p(context))


caller = threading.Thread(target=call_opencl)
caller.start()
undone = 0
while caller.is_alive():
    gc.enable()
    sum(range(200))
    gc.disable()
    sum(range(200))
    undone += gc.isenabled()
print(f"undone {undone} times")
