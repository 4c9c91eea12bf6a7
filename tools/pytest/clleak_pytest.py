"""Fails each pytest test that leaks OpenCL objects. `clleak --pytest` turns it on.

What a test leaves alive may be a cache that it was the first to fill. So such a test runs once
more, with new fixtures, and fails only if that adds to what is alive.
"""
from __future__ import annotations

import ctypes
import gc
import os
from collections import Counter, defaultdict
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pytest
# pytest has no public way to run a test twice, or to keep its wider fixtures meanwhile.
from _pytest import runner

MOST_LINES = 10


class Object(ctypes.Structure):
    """The clleak_object of clleak.h."""
    _fields_ = [("handle", c_void_p), ("type", c_char_p), ("name", c_char_p),
                ("created_by", c_char_p), ("bytes", c_uint64)]


class Origin(NamedTuple):
    type: str
    call: str
    line: str


class Layer:
    """Raises OSError if no loader of this process is going to start clleak's layer."""

    def __init__(self) -> None:
        name = "libclleak_layer.dll" if os.name == "nt" else "libclleak_layer.so"
        look_up = ctypes.CDLL(str(Path(__file__).parents[1] / name)).clleak_find
        look_up.restype = c_void_p

        def function(name: bytes, *types: Any) -> Any:
            address = look_up(name)
            if not address:
                raise OSError("the OpenCL loader does not start it")
            return ctypes.CFUNCTYPE(*types)(address)

        self.mark = function(b"clleak_mark", c_uint64)
        self.test = function(b"clleak_test", None, c_char_p)
        self._alive_since = function(b"clleak_alive_since", c_size_t, c_uint64, c_void_p, c_size_t)
        self._creation_frame = function(b"clleak_creation_frame", c_int, c_void_p, c_size_t,
                                        POINTER(c_char_p), POINTER(c_char_p))

    def _objects_since(self, mark: int) -> list[Object]:
        room = self._alive_since(mark, None, 0)
        objects = (Object * room)()
        count = self._alive_since(mark, objects, room)
        return list(objects[:count])

    def alive_between(self, start: int, end: int) -> list[Object]:
        if self._alive_since(start, None, 0) == 0:
            return []
        gc.collect()
        later = {made.handle for made in self._objects_since(end)}
        return [made for made in self._objects_since(start) if made.handle not in later]

    def origin_of(self, made: Object) -> Origin:
        """It names the test's own line too, if a helper of the user's made the object."""
        file, function = c_char_p(), c_char_p()
        places: list[str] = []
        own: list[str] = []
        while line := self._creation_frame(made.handle, len(places), file, function):
            path = os.fsdecode(file.value or b"?")
            if "/pluggy/" in path:
                break
            shown = path.removeprefix(os.getcwd() + os.sep)
            places.append(f"{os.fsdecode(function.value or b'?')} at {shown}:{line}")
            if not any(part in path for part in ("-packages/", "/lib/python3", "<")):
                own.append(places[-1])
        lines = own[:1] + own[1:][-1:] or places[:1] or ["native code"]
        return Origin(made.type.decode(), made.created_by.decode(), ", from ".join(lines))


@dataclass
class Run:
    reports: list[pytest.TestReport]  # of its setup, its call if there was one, and its teardown
    start: int = 0  # the marks around the call, so that what fixtures create does not count
    end: int = 0
    is_suspect: bool = False


def counts_in(left: dict[Origin, list[Object]]) -> Counter[tuple[str, str]]:
    """The call does not count: a program may come from source at first, and then from a binary."""
    return Counter((origin.type, origin.line) for origin, objects in left.items() for _ in objects)


def describe(leaks: dict[Origin, list[Object]]) -> str:
    lines = ["clleak: this test leaks OpenCL objects. Run once more, it left these as well:"]
    for origin, objects in list(leaks.items())[:MOST_LINES]:
        size = sum(made.bytes for made in objects)
        lines.append(f"  {len(objects):,} {origin.type}{'s' if len(objects) > 1 else ''}"
                     f"{f' ({size:,} B)' if size else ''} from {origin.call} in {origin.line}")
    if len(leaks) > MOST_LINES:
        lines.append(f"  and others, from {len(leaks) - MOST_LINES:,} more lines")
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)


class Checker:
    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        self.usual_protocol = runner.runtestprotocol
        self.has_run_tests = False  # under xdist, only the workers do
        self.current: pytest.Item | None = None
        self.unchecked: set[str] = set()

    def run(self, item: Any, nextitem: pytest.Item | None, is_last_try: bool) -> Run:
        if not getattr(item, "_request", True):
            item._initrequest()
        run = Run([runner.call_and_report(item, "setup", log=False)])
        if run.reports[0].passed:
            self.layer.test(item.nodeid.encode(errors="replace"))
            run.start = self.layer.mark()
            run.reports.append(runner.call_and_report(item, "call", log=False))
            run.end = self.layer.mark()
            self.layer.test(None)
            run.is_suspect = (run.reports[1].passed and
                              bool(self.layer.alive_between(run.start, run.end)))
        # A cache may belong to a module's context, so only the test's own fixtures are made anew.
        if run.is_suspect and not is_last_try:
            nextitem = item.parent
        elif item.session.shouldfail or item.session.shouldstop:
            nextitem = None
        run.reports.append(
            runner.call_and_report(item, "teardown", log=False, nextitem=nextitem))
        if hasattr(item, "_request"):
            item._request, item.funcargs = False, None
        return run

    def left_by(self, run: Run) -> dict[Origin, list[Object]]:
        by_origin = defaultdict(list)
        for made in self.layer.alive_between(run.start, run.end):
            by_origin[self.layer.origin_of(made)].append(made)
        return by_origin

    def check_again(self, item: pytest.Item, nextitem: pytest.Item | None, first: Run) -> None:
        before = self.left_by(first)
        second = self.run(item, nextitem, is_last_try=True)
        if first.reports[-1].passed:
            first.reports[-1] = second.reports[-1]
        if not all(report.passed for report in second.reports):
            if before:
                warn(item, "this test left OpenCL objects alive, and did not pass when it was run "
                           "once more, so there is no telling a leak from a cache")
            return
        # A cache that holds only the latest objects has let the first run's go.
        added = self.left_by(second)
        earlier = counts_in(before)
        now = counts_in(self.left_by(first)) + counts_in(added)
        leaks = {origin: objects for origin, objects in added.items()
                 if now[origin.type, origin.line] > earlier[origin.type, origin.line] > 0}
        if leaks:
            first.reports[1].outcome = "failed"
            first.reports[1].longrepr = describe(leaks)

    def protocol(self, item: pytest.Item, log: bool = True,
                 nextitem: pytest.Item | None = None) -> list[pytest.TestReport]:
        self.current = item
        if item.get_closest_marker("no_clleak") or item.config.getoption("setuponly", False):
            return list(self.usual_protocol(item, log, nextitem))
        self.has_run_tests = True
        run = self.run(item, nextitem, is_last_try=False)
        if run.is_suspect:
            self.check_again(item, nextitem, run)
        for report in run.reports if log else []:
            item.ihook.pytest_runtest_logreport(report=report)
        return run.reports

    def pytest_runtest_call(self, item: pytest.Item) -> None:
        if item is not self.current:
            self.unchecked.add(item.nodeid)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.has_run_tests and self.layer.mark() == 0:
            terminalreporter.write_line("clleak saw no OpenCL call in this process, so it checked "
                                        "no test. clleak doctor says more.", yellow=True)
        if self.unchecked:
            terminalreporter.write_line("clleak did not check the tests that another plug-in ran: "
                                        f"{len(self.unchecked):,}", yellow=True)


def warn(item: pytest.Item, text: str) -> None:
    try:
        item.warn(pytest.PytestWarning("clleak: " + text))
    except pytest.PytestWarning:  # under -W error, which would end the whole session here
        item.config.get_terminal_writer().line(f"\n{item.nodeid}: clleak: {text}")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "no_clleak: clleak does not check this test for leaks")
    if int(pytest.__version__.split(".")[0]) < 7:
        raise pytest.UsageError(f"clleak needs pytest 7 or later, not {pytest.__version__}")
    try:
        checker = Checker(Layer())
    except OSError as error:
        raise pytest.UsageError(f"clleak cannot reach its layer, so it can check no test: {error}. "
                                "clleak doctor says more.") from error
    config.pluginmanager.register(checker)
    # A hook for the whole protocol would displace plug-ins that have one, such as rerunfailures.
    patches = pytest.MonkeyPatch()
    patches.setattr(runner, "runtestprotocol", checker.protocol)
    config.add_cleanup(patches.undo)
