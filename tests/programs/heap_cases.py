"""Keeps memory in each frame, in the way that its first argument names, unless "fixed" follows."""
import ctypes
import sys
import sysconfig

cl = ctypes.CDLL("libOpenCL.so.1")
HANDLE = ctypes.c_void_p
cl.clCreateContextFromType.restype = cl.clCreateUserEvent.restype = HANDLE


def large(frame):
    return bytes([frame % 256]) * 32768  # at: large


def small(frame):
    return [(frame, float(i)) for i in range(400)]  # at: small


def main():
    any_device = ctypes.c_uint64(0xFFFFFFFF)
    context = HANDLE(cl.clCreateContextFromType(None, any_device, None, None, None))
    make = globals()[sys.argv[1]]
    kept = []
    for frame in range(1000):
        kept.append(make(frame))
        if "fixed" in sys.argv:
            del kept[:-10]
        cl.clReleaseEvent(HANDLE(cl.clCreateUserEvent(context, None)))
    cl.clReleaseContext(context)
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        print("free-threaded")


main()
