"""Keeps each step's events in a list; with "fixed", only the last few."""
import sys

import numpy
import pyopencl
import pyopencl.array


def step(values):
    return values + 1  # at: step


def main():
    context = pyopencl.create_some_context(interactive=False)
    queue = pyopencl.CommandQueue(context)
    values = pyopencl.array.zeros(queue, 64, numpy.float32)
    events = []
    for _ in range(1000):
        values = step(values)  # at: loop
        events.extend(values.events)
        queue.finish()
        if "fixed" in sys.argv:
            del events[:-10]
    print(int(values.get()[0]))


main()
