"""PyOpenCL's faults in the calls that let go of the GIL. The first argument names the case."""
import os
import sys
import threading

import numpy
import pyopencl

context = pyopencl.create_some_context(interactive=False)
queue = pyopencl.CommandQueue(context)
buffer = pyopencl.Buffer(context, 0, 4096)
source = numpy.zeros(1024, numpy.float32)


def hang():
    gate = pyopencl.UserEvent(context)  # at: gate
    copy = pyopencl.enqueue_copy(queue, buffer, source, is_blocking=False, wait_for=[gate])
    print(os.getpid(), flush=True)
    threading.Thread(target=lambda: os._exit(len(sys.stdin.read()))).start()
    queue.finish()  # at: finish
    return copy


def refill():
    copy = pyopencl.enqueue_copy(queue, buffer, source, is_blocking=False)  # at: copy
    source[:] = 1
    copy.wait()


def bad_build():
    try:
        pyopencl.Program(context, "no kernel").build(cache_dir=False)  # at: build
    except pyopencl.Error:
        pass


def svm():
    memory = pyopencl.SVM(pyopencl.csvm_empty(context, 10, numpy.float32))
    with memory.map_rw(queue):  # at: with
        pass


globals()[sys.argv[1]]()
queue.finish()
