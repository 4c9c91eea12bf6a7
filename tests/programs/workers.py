"""Starts a worker after OpenCL. The worker only creates a context, which does not hang."""
import multiprocessing
import sys

import pyopencl as cl


def work():
    cl.Context(cl.get_platforms()[0].get_devices()[:1])


if __name__ == "__main__":
    cl.get_platforms()
    worker = multiprocessing.get_context(sys.argv[1]).Process(target=work)
    worker.start()
    worker.join()
