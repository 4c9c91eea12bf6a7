"""Calls OpenCL through ctypes, which lets go of the GIL. The first argument names the case."""
import ctypes
import multiprocessing.pool
import sys
import threading
from ctypes import c_uint64, c_void_p

opencl = ctypes.CDLL("OpenCL.dll" if sys.platform == "win32" else "libOpenCL.so.1")
opencl.clCreateContextFromType.restype = opencl.clCreateBuffer.restype = c_void_p
opencl.clCreateBuffer.argtypes = [c_void_p, c_uint64, c_uint64, c_void_p, c_void_p]
opencl.clReleaseMemObject.argtypes = opencl.clReleaseContext.argtypes = [c_void_p]
ANY_DEVICE = (None, c_uint64(0xFFFFFFFF), None, None, None)


def new_context():
    return opencl.clCreateContextFromType(*ANY_DEVICE)


def lose(context):
    opencl.clCreateBuffer(context, 0, 64, None, None)  # at: lose


def hot_loop(context):
    for _ in range(200):  # enough for the interpreter to specialise its calls
        lose(context)  # at: loop


def on_a_thread(context):
    thread = threading.Thread(target=hot_loop, args=(context,))
    thread.start()
    thread.join()


def new_code(context):
    """Each code object is freed at once, so the next one gets its address."""
    for number in range(20):
        source = "\n" * (number % 2) + "opencl.clCreateBuffer(context, 0, 64, None, None)"
        exec(compile(source, f"f\xfcr \u4e16 {number // 2}.py", "exec"), globals(), locals())


def call(name, *arguments):
    return getattr(opencl, name)(*arguments)  # at: trampoline


def trampoline(context):
    call("clCreateBuffer", context, 0, 64, None, None)  # at: caller
    call("clReleaseContext", call("clCreateContextFromType", *ANY_DEVICE))


def two_calls(context):
    make, release = opencl.clCreateBuffer, opencl.clReleaseMemObject
    return release(make(context, 0, 64, None, None)), make(context, 0, 64, None, None)  # at: two


def one_line(context):
    two_calls(context)
    two_calls(context)


class ReleasesTwice:
    def __init__(self, context):
        self.buffer = opencl.clCreateBuffer(context, 0, 64, None, None)
        self.release = opencl.clReleaseMemObject
        self.release(self.buffer)

    def __del__(self):
        self.release(self.buffer)  # at: finaliser


def owns(context):
    owner = ReleasesTwice(context)
    return owner.buffer  # at: return


def freed_by_return(context, depth=0):
    """At some depth, the frame is the first of a new part of the interpreter's stack."""
    if depth < 300:
        owns(context)
        freed_by_return(context, depth + 1)


def freed_by_generator(context):
    list(owns(context) for _ in range(2))


def gives(context):
    return ReleasesTwice(context)


def freed_by_caller(context):
    owner = gives(context)
    del owner  # at: del


def freed_at_exit(context):
    global lasting
    lasting = ReleasesTwice(context)


def work(_):
    context = new_context()
    owns(context)
    opencl.clReleaseContext(context)


def freed_in_worker(_):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.map(work, [0])


def called_by_a_pool(context):
    with multiprocessing.pool.ThreadPool(1) as pool:
        pool.starmap(opencl.clCreateBuffer, [(context, 0, 64, None, None)])


def daemons(context):
    def loop():
        while True:
            opencl.clReleaseMemObject(opencl.clCreateBuffer(context, 0, 64, None, None))
            started.release()

    started = threading.Semaphore(0)
    for _ in range(4):
        threading.Thread(target=loop, daemon=True).start()
    for _ in range(100):
        started.acquire()
    sys.exit(0)


if __name__ == "__main__":
    if "unknown-build" in sys.argv:
        ctypes.CDLL(sys.argv[-1], ctypes.RTLD_GLOBAL)
    own_context = new_context()
    globals()[sys.argv[1]](own_context)
    opencl.clReleaseContext(own_context)
