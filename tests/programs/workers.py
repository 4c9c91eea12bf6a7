"""Calls a function that uses OpenCL, and then has a worker call it. For the fake driver."""
import multiprocessing
import sys

import pyopencl as cl


def work():
    cl.Context(cl.get_platforms()[0].get_devices()[:1])


if __name__ == "__main__":
    work()
    worker = multiprocessing.get_context(sys.argv[1]).Process(target=work)
    worker.start()
    worker.join()
