"""Counts, with callgrind, the instructions that a layer runs for one pass of a loop.

Counted are the layer's own code, on any thread, and the whole of each call that it makes to a
support library: the C and C++ libraries, the dynamic linker and libunwind.

Not counted are the loader, the driver, the operating system's side of a system call, and whatever
a process does only once. Nor are clleak's samples of its counts. They grow ever rarer in a real
run, and some are spaced in time, so valgrind's slowness would inflate their share.
"""
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable

SUPPORT_LIBRARY = re.compile(r"(libc|libm|libdl|libpthread|libgcc_s|libstdc\+\+|libunwind|ld)[-.]")
# Both are whole numbers of the batches of 256 commands that the loops wait for.
SHORT_LOOP, LONG_LOOP = 80 * 256, 240 * 256
CALLGRIND = [
    "valgrind", "--tool=callgrind", "--compress-strings=no", "--compress-pos=no",
    # In this order, these turn counting off inside the functions that match.
    "--toggle-collect=clleak::layer::History::sample_by_*", "--collect-atstart=yes",
]


@dataclass
class Subject:
    """The libraries that are charged, and the variables that bring them into a program."""
    libraries: list[Path]
    environment: dict[str, str]


def layer_alone(layer: Path) -> Subject:
    return Subject([layer], {"OPENCL_LAYERS": str(layer.resolve())})


def layer_share(profile: Iterable[str], layer: Path) -> int:
    """Reads a profile itself, since callgrind_annotate does not sum calls by their library."""
    total = 0
    caller = callee = ""
    is_call = False
    for line in profile:
        key, _, value = line.rstrip("\n").partition("=")
        if key == "ob":
            caller = value
        elif key == "cob":  # names the library of the next call only
            callee = value
        elif key == "calls":  # the next cost is that of the whole call
            is_call = True
        elif line[:1].isdigit():
            if caller == str(layer) and (not is_call or SUPPORT_LIBRARY.match(Path(callee).name)):
                total += sum(map(int, line.split()[1:]))  # a cost of zero can be left out
            callee, is_call = "", False
    return total


def count(command: list[str], subject: Subject) -> int:
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "profile"
        run = subprocess.run([*CALLGRIND, f"--callgrind-out-file={profile}", *command],
                             env=os.environ | subject.environment,
                             capture_output=True, text=True, errors="replace")
        if run.returncode != 0:
            sys.exit(f"{run.stderr}{shlex.join(command)} ended with status {run.returncode} "
                     "under valgrind")
        lines = profile.read_text(errors="replace").splitlines()
    shares = {library: layer_share(lines, library.resolve()) for library in subject.libraries}
    for library, share in shares.items():
        if share == 0:
            sys.exit(f"{shlex.join(command)} never ran {library}")
    return sum(shares.values())


def per_pass(loop: Callable[[int], list[str]], subject: Subject) -> float:
    """`loop` gives the command for a number of passes. Start-up drops out of the difference."""
    short, long = (count(loop(passes), subject) for passes in (SHORT_LOOP, LONG_LOOP))
    return (long - short) / (LONG_LOOP - SHORT_LOOP)
