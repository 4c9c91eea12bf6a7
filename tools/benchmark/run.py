#!/usr/bin/python3
"""Measures clleak beside the bare program and any peers. See docs/contributing/benchmark.md."""
import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import heap_lines
import instructions
import many_rules

HERE = Path(__file__).resolve().parent
MILLION = 1_000_000
FFMPEG = ("ffmpeg -nostdin -v error -init_hw_device opencl=ocl -filter_hw_device ocl -f lavfi "
          "-i testsrc=size=128x128:rate=25:duration=60 "
          "-vf format=yuv420p,hwupload,avgblur_opencl,hwdownload,format=yuv420p -f null -")


@dataclass
class Tool:
    prefix: list[str]  # goes before the program
    counted: instructions.Subject | None = None
    has_own_output: bool = False  # on stdout, ahead of the figures that the loops print


@dataclass
class Run:
    whole_seconds: float
    seconds_after_output: float
    cpu_seconds: float
    peak_bytes: int  # of its largest process
    output: str

    @property
    def loop_seconds(self) -> float:
        return float(self.output.split()[0])

    @property
    def resident(self) -> float:
        return float(self.output.split()[1])


@dataclass
class Row:
    name: str
    command: list[str]
    figure: Callable[[Run], float]
    unit: str  # of the bare figure
    added: bool = False  # compare by difference, not by ratio
    most_rounds: int = 1000
    long: bool = False
    is_whole_run: bool = False  # its figure does not come from the program's output


@dataclass
class InstructionRow:
    name: str
    loop: Callable[[int], list[str]]  # the command for a number of passes
    long: bool = False


@dataclass
class RulesRow:
    name: str
    rules: int
    findings: int
    long: bool = False


@dataclass
class ScalingRow:
    name: str
    job: Callable[[int], list[str]]  # the command for a size
    size: int
    long: bool = False


@dataclass
class LineRow:
    name: str
    command: list[str]
    long: bool = False


AnyRow = Row | InstructionRow | RulesRow | ScalingRow | LineRow


def run(command: list[str]) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True) as process:
        assert process.stdout is not None
        output = process.stdout.readline()
        printed = time.perf_counter()
        process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    end = time.perf_counter()
    if process.returncode not in (0, 23):
        sys.exit(f"{shlex.join(command)} ended with status {process.returncode}")
    return Run(end - start, end - printed, usage.ru_utime + usage.ru_stime,
               usage.ru_maxrss * 1024, output)


def all_rows(folder: Path) -> list[AnyRow]:
    def workload(name: str, count: int, threads: int = 1) -> list[str]:
        return [str(folder / "workloads"), name, str(count), str(threads)]

    def loop(name: str, count: int, threads: int) -> Row:
        return Row(name if threads == 1 else f"{name}, {threads} threads",
                   workload(name, count // threads, threads),
                   lambda run: run.loop_seconds / (count // threads) * 1e9, "ns")

    def counted(name: str) -> InstructionRow:
        return InstructionRow(f"instructions, {name}", lambda passes: workload(name, passes))

    def program(name: str, command: list[str]) -> Row:
        return Row(name, command, lambda run: run.whole_seconds, "s", is_whole_run=True)

    def memory(name: str, millions: int) -> Row:
        return Row(f"memory, {millions}M {name}", workload(name, millions * MILLION),
                   lambda run: run.resident / MILLION, "MB", True, 1, millions > 10)

    def size(name: str) -> Row:
        return Row(f"per object, {name}", workload(name, MILLION),
                   lambda run: run.resident / MILLION, "B", True, 1)

    def report(millions: int) -> Row:
        return Row(f"report, {millions}M leaked", workload("leak", millions * MILLION),
                   lambda run: run.seconds_after_output * 1e3, "ms", True, 3, millions > 1)

    def scope(older: int) -> Row:
        passes = 100_000
        return Row(f"scope, {older // 1000}k older", [*workload("scope", passes), str(older)],
                   lambda run: run.loop_seconds / passes * 1e9, "ns", True)

    def rules(thousands: int) -> RulesRow:
        return RulesRow(f"rules, {thousands}k", thousands * 1000, thousands * 500)

    def scaling(name: str, size: int) -> ScalingRow:
        return ScalingRow(f"scaling, {name}", lambda n: [str(folder / "scaling"), name, str(n)],
                          size)

    def java(passes: int) -> Row:
        """Each pass makes two calls, and the figure is for one."""
        return Row("Java, 20 frames", ["java", f"-Djava.library.path={folder}", "-cp",
                                       str(folder / "JavaLoop.jar"), "JavaLoop", str(passes)],
                   lambda run: run.loop_seconds / (2 * passes) * 1e9, "ns", True)

    def peak(timed: Row) -> Row:
        return Row(f"peak, {timed.name}", timed.command, lambda run: run.peak_bytes / MILLION, "MB",
                   True, 5, is_whole_run=True)

    real_programs = [program("ffmpeg", FFMPEG.split()),
                     program("CLBlast", [str(folder / "blas_loop")]),
                     program("PyOpenCL", [sys.executable, str(HERE / "array_loop.py")])]
    counts = {"retain": 6 * MILLION, "create": MILLION, "kernel": 150_000, "event": 150_000,
              "write": 150_000, "heap-write": 150_000}
    return [
        *(loop(name, count, threads) for threads in (1, 2) for name, count in counts.items()),
        *(counted(name) for name in (*counts, "large-write", "fill")),
        *real_programs,
        *(peak(row) for row in real_programs),
        LineRow("line, C++", workload("keep", 4000)),
        LineRow("line, Python", [sys.executable, str(HERE / "array_loop.py"), "keep"]),
        java(100_000),
        Row("start and report", workload("retain", 1), lambda run: run.whole_seconds * 1e3, "ms",
            True),
        memory("create", 1), memory("create", 10), memory("kernel", 1), memory("kernel", 100),
        size("leak"), size("leak-user-events"), report(1), report(10),
        scope(1000), scope(100_000), rules(10), rules(100),
        scaling("threads", 300), scaling("cancels", 2000), scaling("newest-first", 10_000),
        scaling("queues", 4000),
    ]


def summary(values: list[float], form: str) -> str:
    """The median, with the quartiles if there are enough values."""
    text = form.format(statistics.median(values))
    if len(values) < 4:
        return text
    low, _, high = statistics.quantiles(values)
    return f"{text} ({form.format(low)} to {form.format(high)})"


def measure(row: Row, tools: dict[str, Tool], rounds: int) -> list[str]:
    figures: dict[str, list[float]] = {name: [] for name in tools}
    if row.most_rounds > 3:
        run(row.command)  # fills the runtime's cache of compiled kernels
    order = list(tools)
    for _ in range(min(rounds, row.most_rounds)):
        order.append(order.pop(0))  # so that no tool always follows the same one
        for name in order:
            figures[name].append(row.figure(run(tools[name].prefix + row.command)))
    bare = figures.pop("bare")
    cells = [f"{statistics.median(bare):,.{0 if min(bare) >= 100 else 1}f} {row.unit}"]
    for own in figures.values():
        pairs = list(zip(own, bare))
        cells.append(summary([a - b for a, b in pairs], "{:+,.1f}") + " " + row.unit if row.added
                     else summary([a / b for a, b in pairs], "{:.2f}x"))
    return cells


def count_instructions(row: InstructionRow, tools: dict[str, Tool]) -> list[str]:
    return [f"{instructions.per_pass(row.loop, tool.counted):,.0f}" if tool.counted else "-"
            for tool in tools.values()]


def time_rules(row: RulesRow, tools: dict[str, Tool], rounds: int) -> list[str]:
    """No program runs, so only clleak's own column has a figure."""
    launcher = tools["clleak"].prefix[0]
    times = [many_rules.seconds(launcher, row.rules, row.findings) for _ in range(min(rounds, 5))]
    return [summary(times, "{:.2f}") + " s" if name == "clleak" else "-" for name in tools]


def measure_scaling(row: ScalingRow, tools: dict[str, Tool], rounds: int) -> list[str]:
    """The whole run's CPU time for four times the size, as a multiple of that for the size."""
    def cpu_seconds(tool: Tool, size: int) -> float:
        return run(tool.prefix + row.job(size)).cpu_seconds

    pairs: dict[str, list[tuple[float, float]]] = {name: [] for name in tools}
    for _ in range(rounds):
        for name, tool in tools.items():
            pairs[name].append((cpu_seconds(tool, row.size), cpu_seconds(tool, 4 * row.size)))
    return [summary([large / small for small, large in own], "{:.1f}x") +
            f", {statistics.median(large for _, large in own):.2f} s" for own in pairs.values()]


def name_lines(row: LineRow, tools: dict[str, Tool]) -> list[str]:
    lines = {}
    if "heap" in tools:
        lines = {"heap": heap_lines.by_clleak(tools["heap"].prefix[0], row.command),
                 "heaptrack": heap_lines.by_heaptrack(row.command)}
    return [lines.get(name, "-") for name in tools]


def needs_output(row: AnyRow) -> bool:
    return isinstance(row, Row) and not row.is_whole_run


def cells_of(row: AnyRow, tools: dict[str, Tool], rounds: int) -> list[str]:
    if isinstance(row, LineRow):
        return name_lines(row, tools)
    if isinstance(row, ScalingRow):
        return measure_scaling(row, tools, rounds)
    if isinstance(row, InstructionRow):
        return count_instructions(row, tools)
    if isinstance(row, RulesRow):
        return time_rules(row, tools, rounds)
    return measure(row, tools, rounds)


def peer(text: str) -> tuple[str, Tool]:
    name, _, how = text.partition("=")
    if not name or not how or name in ("bare", "clleak", "stand-in", "heap", "heaptrack"):
        raise argparse.ArgumentTypeError("expected NAME=LAYER.so or NAME=COMMAND, with a new name")
    if not how.endswith(".so") or "=" in how:
        return name, Tool(shlex.split(how))
    if not Path(how).is_file():  # a loader would skip it without a word
        raise argparse.ArgumentTypeError(f"there is no layer at {how}")
    return name, Tool(["env", f"OPENCL_LAYERS={Path(how).resolve()}"],
                      instructions.layer_alone(Path(how)))


def layerless_folder(text: str) -> Path:
    loader = Path(text) / "libOpenCL.so.1"
    if not loader.is_file():
        raise argparse.ArgumentTypeError(f"there is no {loader}")
    if b"_LAYERS\0" in loader.read_bytes():  # the launcher would leave the stand-in out
        raise argparse.ArgumentTypeError(f"{loader} has layers")
    return Path(text).resolve()


def own_tools(build: Path, layerless: Path | None) -> dict[str, Tool]:
    launcher = str(build / "bin/clleak")
    layer = build / "lib/clleak/libclleak_layer.so"
    tools = {"bare": Tool([]), "clleak": Tool([launcher], instructions.layer_alone(layer))}
    if layerless:
        stand_in = build.resolve() / "lib/clleak/stand-in/libOpenCL.so.1"
        tools["stand-in"] = Tool(
            ["env", f"LD_LIBRARY_PATH={layerless}", launcher],
            instructions.Subject([layer, stand_in],
                                 {"LD_LIBRARY_PATH": f"{stand_in.parent}:{layerless}"}))
    return tools


def heap_tools(plain: Tool, traces: str) -> dict[str, Tool]:
    return {"heap": Tool([*plain.prefix, "--heap"]),
            "heaptrack": Tool(["heaptrack", "--output", f"{traces}/trace"], has_own_output=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--peer", type=peer, action="append", default=[],
                        help="NAME=LAYER.so, or NAME=COMMAND to put before the program")
    parser.add_argument("--layerless", type=layerless_folder, metavar="FOLDER",
                        help="also measure the stand-in, over the loader in this folder")
    parser.add_argument("--heap", action="store_true",
                        help="also measure clleak --heap, and heaptrack beside it")
    parser.add_argument("--long", action="store_true", help="add the rows that take minutes")
    parser.add_argument("rows", nargs="*", help="the names of the rows to run (default: all)")
    arguments = parser.parse_args()

    rows = all_rows(arguments.build / "tools/benchmark")
    if unknown := set(arguments.rows) - {row.name for row in rows}:
        parser.error(f"no row {unknown.pop()!r}; there are: {'; '.join(r.name for r in rows)}")
    rows = [row for row in rows
            if (row.name in arguments.rows if arguments.rows else arguments.long or not row.long)]
    if any(isinstance(row, InstructionRow) for row in rows) and not shutil.which("valgrind"):
        parser.error("the rows that count instructions need valgrind; "
                     "install it, or name the other rows")
    if arguments.heap and not shutil.which("heaptrack_print"):
        parser.error("--heap needs heaptrack; install it")
    if arguments.layerless:
        # Loaders look for drivers in different folders, and every column must get the same ones.
        os.environ.setdefault("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/")
    tools = own_tools(arguments.build, arguments.layerless)
    with tempfile.TemporaryDirectory() as traces:
        if arguments.heap:
            tools.update(heap_tools(tools["clleak"], traces))
        tools.update(arguments.peer)
        print("| Work | " + " | ".join(tools) + " |\n|---|" + "---|" * len(tools))
        for row in rows:
            fit = {name: tool for name, tool in tools.items()
                   if not tool.has_own_output or not needs_output(row)}
            cells = dict(zip(fit, cells_of(row, fit, arguments.rounds)))
            print(f"| {row.name} | {' | '.join(cells.get(name, '-') for name in tools)} |",
                  flush=True)


if __name__ == "__main__":
    main()
