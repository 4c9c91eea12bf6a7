"""clleak top, through a pseudo-terminal."""
import fcntl
import os
import re
import select
import shutil
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import pyte
import pytest

DOWN, END = "\x1bOB", "\x1b[4~"


class Terminal:
    def __init__(self, command, **environment):
        self.master, self.slave = os.openpty()
        self.screen = pyte.Screen(120, 30)
        self.stream = pyte.ByteStream(self.screen)
        self.output = b""
        self.resize(120, 30)
        self.settings = termios.tcgetattr(self.slave)
        self.process = subprocess.Popen(
            command, stdin=self.slave, stdout=self.slave, stderr=self.slave, start_new_session=True,
            env={**os.environ, "TERM": "screen", "LC_ALL": "C.UTF-8", **environment},
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def press(self, keys):
        os.write(self.master, keys.encode())

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def until(self, condition):
        """The limit only turns a hang into a failure."""
        limit = time.monotonic() + 60
        while not condition():
            left = limit - time.monotonic()
            assert left > 0 and select.select([self.master], [], [], left)[0], self.text
            data = os.read(self.master, 65536)
            self.output += data
            self.stream.feed(data)

    def shows(self, *parts):
        self.until(lambda: all(part in self.text for part in parts))


@pytest.fixture
def build(tmp_path, monkeypatch):
    folder = Path(os.environ.get("CLLEAK_BUILD", Path(__file__).parents[2] / "build")).resolve()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OCL_ICD_VENDORS", str(folder / "tests/vendors"))
    for name in ("OPENCL_LAYERS", "CLLEAK_OPTIONS", "LINES", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def start(build):
    """Starts a scenario under the launcher, and returns once it is waiting for the test."""
    started = []

    def run(*words, program=build / "tests/programs/scenarios", options=()):
        command = [build / "bin/clleak", "--log-file=log", *options, program, *words]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        started.append(process)
        assert process.stdout.readline()
        return process

    yield run
    for process in started:
        process.stdin.close()
        process.wait()


@pytest.fixture
def top(build):
    terminals = []

    def run(process, **environment):
        terminals.append(Terminal([build / "bin/clleak", "top", str(process.pid)], **environment))
        return terminals[-1]

    yield run
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()


def test_shows_a_backlog_with_its_queue_and_stack(start, top):
    terminal = top(start("bursts", "12000", "meet"))
    terminal.shows("error: backlog: 12,000 unfinished commands", "LIVE OBJECTS", "█   12,000",
                   "Session::fill at session.hpp", "| ok(clEnqueueFillBuffer(", "bursts at ")
    terminal.press(DOWN)
    terminal.shows("| : event(clCreateUserEvent(")


def test_follows_the_process_until_it_ends(start, top):
    process = start("bursts", "300", "700", "meet")
    terminal = top(process)
    terminal.shows("  300 ")
    process.stdin.write(b"\n")
    process.stdin.flush()
    terminal.shows("  700 ")
    process.stdin.close()
    terminal.shows("has ended")
    assert process.wait() == 0


def test_sorts(start, top):
    terminal = top(start("hoard_events", "meet"))

    def first_type():
        return terminal.text.partition("LIVE OBJECTS")[2].split()[4:5]

    terminal.press("s")
    terminal.until(lambda: "by count" in terminal.text and first_type() == ["event"])
    terminal.press("s")
    terminal.until(lambda: "by bytes" in terminal.text and first_type() == ["buffer"])


def test_resizes_and_scrolls(start, top):
    terminal = top(start("hoard_events", "meet"))
    terminal.shows("SITES", "STACK")
    terminal.resize(1, 1)
    terminal.resize(60, 9)
    terminal.until(lambda: terminal.screen.display[6].startswith("STACK"))
    assert "SITES" not in terminal.text
    terminal.press(END)
    terminal.shows("SITES")


@pytest.mark.parametrize("way", ["q", "\x03", signal.SIGTERM, signal.SIGQUIT])
def test_restores_the_terminal(start, top, way):
    terminal = top(start("leak_after_meeting"))
    terminal.shows("LIVE OBJECTS")
    assert termios.tcgetattr(terminal.slave) != terminal.settings
    terminal.press(way) if isinstance(way, str) else terminal.process.send_signal(way)
    terminal.until(lambda: b"\x1b[?1049l" in terminal.output)
    assert terminal.process.wait() == 0
    assert termios.tcgetattr(terminal.slave) == terminal.settings


def test_names_stay_text(build, start, top):
    program = shutil.copy(build / "tests/programs/scenarios", "./a\x1b]0;title\x07")
    terminal = top(start("leak_after_meeting", program=program), LC_ALL="C")
    terminal.shows(r"a\x1b]0;title\x07")
    assert terminal.screen.title == ""


def test_a_terminal_that_cannot_draw_gets_one_snapshot(start, top):
    terminal = top(start("leak_after_meeting"), TERM="dumb")
    terminal.shows("LIVE OBJECTS")
    assert terminal.process.wait() == 0


def test_with_no_terminal_it_prints_all_processes_once_and_disturbs_none(build, start):
    processes = [start("bursts", "777", "meet"), start("hoard_events", "frames=4321", "meet")]
    text = subprocess.check_output([build / "bin/clleak", "top"], text=True)
    assert "bursts 777 meet" in text and "growth: 4,321 events" in text
    assert "\x1b" not in text
    for process in processes:
        process.stdin.close()
        assert process.wait() == 0


def test_a_process_that_is_not_audited_is_an_error(build):
    result = subprocess.run([build / "bin/clleak", "top", "1"], capture_output=True, text=True)
    assert result.returncode == 125
    assert "no ledger for process 1" in result.stderr


def test_shows_whose_memory_it_is_under_heap(start, top):
    terminal = top(start("keep_blocks", "meet", options=["--heap"]))
    terminal.shows("warning: heap-growth: ", "MEMORY BY OWNER", "held by commands", "the driver")
    assert re.search(r"the program +3\d\.\d MiB", terminal.text)
