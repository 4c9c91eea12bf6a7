"""Follows the examples of a page of the manual, as a reader would, in an empty folder.

The word after a fence's backticks says what its block is:

  c NAME        the program docs/examples/NAME
  cmake NAME    a file that the reader saves under that name
  console       commands after "$ ", each with what it prints on stderr
  sh run        commands that must succeed, whatever they print
  diff          an edit to the last program; "@@" separates its places

Any other block is left alone.
"""
import os
import re
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "docs/examples"
BLOCK = re.compile(r"^```(?P<info>[^\n]*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)

# A command's comment can name a device that PoCL cannot be, or not in every run. The tests' fake
# driver then plays it, with this script.
DEVICES = {
    "on a slow device": "pace=10",
    "on a fast device": "pace=100 platform=Portable_Computing_Language",
    "on a device of 1 GiB": "memory=1073741824 largest=268435456",
    "on a device that runs kernels in the process": "outrun=crash",
    "on a driver that never frees a filled buffer": "keeps=filled",
    "on a driver that leaks in each fill": "fill_leak=32768",
}

NUMBER = r"[\d,.]+"
SIZE = rf"{NUMBER} (?:B|[KMGT]iB)"
# What differs between two runs of one program: pids, times, rates and the process's own memory.
VARYING = re.compile("|".join([
    r"(?<=pid )\d+", r"(?<=process )\d+",
    rf"{NUMBER} (?:ms|s)\b",
    rf"(?:{SIZE}|{NUMBER})(?=(?: commands enqueued and {NUMBER})?(?: finished)? per second)",
    rf"{SIZE}(?= before the backlog| at its peak| once it had drained| for each create)",
    rf"(?<=memory rose by ){SIZE}",
    # What --heap estimates, and where a compiler has put a driver's code.
    r"(?<=at its highest: ).*", rf"(?<=steadily, by ){SIZE}", rf"{SIZE}(?= for each cl)",
    rf"{NUMBER}(?= allocations)", r"(?<=allocated at ).*",
]))


def is_same_output(shown: str, printed: str) -> bool:
    return VARYING.sub("_", shown) == VARYING.sub("_", printed)


def edited(program: str, diff: str) -> str:
    for place in diff.split("@@\n"):
        lines = place.splitlines(keepends=True)
        before = "".join(line[1:] for line in lines if line[0] in " -")
        after = "".join(line[1:] for line in lines if line[0] in " +")
        if program.count(before) != 1:
            raise ValueError(f"the program must have this exactly once:\n{before}")
        program = program.replace(before, after)
    return program


@dataclass
class Reader:
    """Someone with an empty folder, and with clleak installed under `prefix`."""
    folder: Path
    build: Path
    prefix: Path
    program: Path | None = None
    commands: list[str] = field(default_factory=list)  # those of the last console block
    is_edited: bool = False  # since those ran

    def follow(self, page: str) -> str:
        """Returns the page with the programs and the output that it should show."""
        return BLOCK.sub(lambda block: f"```{block['info']}\n"
                         f"{self.follow_block(block['info'], block['text'])}```", page)

    def follow_block(self, info: str, text: str) -> str:
        language, _, name = info.partition(" ")
        if language == "c" and name:
            shutil.copy(PROGRAMS / "example.h", self.folder)
            self.program = Path(shutil.copy(PROGRAMS / name, self.folder))
            return self.program.read_text()
        if language == "cmake" and name:
            (self.folder / name).write_text(text)
        elif language == "diff" and self.program:
            self.program.write_text(edited(self.program.read_text(), text))
            self.is_edited = True
        elif info == "sh run":
            subprocess.run(["bash", "-e", "-c", text], cwd=self.folder, env=self.environment(""),
                           check=True)
        elif language == "console":
            self.commands = re.findall(r"^\$ (.*)", text, re.MULTILINE)
            printed = self.run_commands()
            return text if is_same_output(text, printed) else printed
        return text

    def run_commands(self) -> str:
        self.is_edited = False
        return "".join(f"$ {command}\n{self.run(command)}" for command in self.commands)

    def run(self, line: str) -> str:
        command, _, comment = (part.strip() for part in line.partition(" # "))
        # The README's demo runs in the checkout, and not in a folder of the reader's.
        folder = ROOT if command.startswith("build/") else self.folder
        environment = self.environment(comment)
        # A shell that starts a job in the background makes it ignore SIGINT.
        script = "exec env --default-signal=INT " + command.replace("build/", '"$BUILD"/')
        with subprocess.Popen(["bash", "-c", script], cwd=folder, env=environment, text=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            if "Ctrl-C" in comment:
                interrupt_once_blocked(process, environment)
            printed = process.communicate()[1]
        return printed.replace(f"{self.build}/", "build/")

    def environment(self, comment: str) -> dict[str, str]:
        script = DEVICES.get(comment)
        vendors = "fake_driver/vendors" if script else "vendors"
        cache = os.environ.get("CLLEAK_TEST_CACHE") or f"{self.build}/tests/cache"
        return os.environ | {
            "PATH": f"{self.prefix}/bin:{os.environ['PATH']}", "BUILD": str(self.build),
            "OCL_ICD_VENDORS": f"{self.build}/tests/{vendors}/", "FAKE_DRIVER": script or "",
            "POCL_CACHE_DIR": cache, "TMPDIR": str(self.folder), "OPENCL_LAYERS": "",
            # The pages show the report, without the warnings that came before it.
            "CLLEAK_OPTIONS": "live-warnings=no"}


def interrupt_once_blocked(process: "subprocess.Popen[str]", environment: dict[str, str]) -> None:
    while process.poll() is None:
        report = subprocess.run(["clleak", "report", str(process.pid)], env=environment,
                                capture_output=True, text=True)
        if "warning: blocked:" in report.stderr:
            process.send_signal(signal.SIGINT)
            return
        time.sleep(0.05)
