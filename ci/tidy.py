#!/usr/bin/python3
"""Runs clang-tidy on the translation units that a change can affect.

A unit that passes is remembered by a hash of all that went into it, outside the checkout, so any
clone on this machine can skip it until one of its files, its flags or the checks change.

The files of a unity build are checked together, as they are compiled, because clang-tidy spends
most of its time in the headers that they share. They are pasted into one file, not included, since
the static analyser and some checks look only at the main file.
"""
import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-14"
REMEMBERED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clleak/tidy"
PLUG_IN = Path(__file__).with_name("own_code_only.cpp")
# In these folders the analyser's deep mode only runs into its limits. Each assertion of a test
# forks its paths, and each of some 180 hooks leads it through the same few handlers again.
SHALLOW_FOLDERS = ["tests", "layer/hooks"]
SHALLOW = "mode=shallow"
# Elsewhere it follows calls to its full depth, but takes a third of its usual steps for a function.
# The few functions that use them all would otherwise take most of the time of the lint.
DEEP = "max-nodes=75000"
ONLY_FOR_GCC = re.compile("stringop-strategy|keep-inline-dllexport")


@dataclass
class Unit:
    sources: list[Path]
    compiler: str
    flags: list[str]


def groups_of(root: Path, sources: list[Path]) -> list[list[Path]]:
    """The layer goes folder by folder. Given all of it, the static analyser would follow each of
    the hooks down to the ledger, which takes over ten minutes."""
    groups: dict[Path, list[Path]] = {}
    for source in sources:
        in_layer = source.is_relative_to(root / "layer")
        groups.setdefault(source.parent if in_layer else root, []).append(source)
    return list(groups.values())


def units_in(root: Path, build: Path, wanted: set[Path]) -> list[Unit]:
    """A file that is compiled several times is checked once for each set of macros."""
    units: dict[str, Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiler, *words = shlex.split(entry["command"])
        flags = [word for word in words[:words.index("-o")] if not ONLY_FOR_GCC.search(word)]
        sources = [Path(entry["file"])]
        if sources[0].parent.name == "Unity":
            included = re.findall(r'#include "(.*)"', sources[0].read_text())
            sources = [Path(os.path.normpath(path)) for path in included]
        macros = [flag for flag in flags if flag.startswith("-D")]
        for together in groups_of(root, [source for source in sources if source in wanted]):
            units.setdefault(repr((together, macros)), Unit(together, compiler, flags))
    built = {source for unit in units.values() for source in unit.sources}
    return [*units.values(),
            *(Unit([source], "cc", [f"-I{root}/include"]) for source in sorted(wanted - built))]


def paste(sources: list[Path], into: Path) -> list[str]:
    """Returns the file and line that each line came from."""
    lines, origins = [], []
    earlier_includes: set[str] = set()
    for source in sources:
        own = source.read_text().split("\n")
        lines += ["" if line in earlier_includes else line for line in own]
        origins += [f"{source}:{number}" for number in range(1, len(own) + 1)]
        earlier_includes.update(line for line in own if line.startswith("#include"))
    into.write_text("\n".join(lines))
    return origins


def fingerprint(root: Path, unit: Unit, file: Path, flags: list[str]) -> str:
    rule = subprocess.run([unit.compiler, *flags, "-M", "-MG", file],
                          capture_output=True, text=True)
    inputs = [Path(word) for word in shlex.split(rule.stdout.replace("\\\n", " "))[1:]]
    version = subprocess.check_output([TIDY, "--version"], text=True)
    digest = hashlib.sha256(repr((version, flags)).replace(str(root), "").encode())
    for path in [Path(__file__), PLUG_IN, root / ".clang-tidy", file, *inputs]:
        digest.update(path.read_bytes() if path.is_file() else b"missing")
    return digest.hexdigest()


def build_plug_in() -> Path:
    version = subprocess.check_output([TIDY, "--version"])
    built = REMEMBERED / f"{hashlib.sha256(version + PLUG_IN.read_bytes()).hexdigest()}.so"
    if not built.exists():
        headers = subprocess.check_output(["llvm-config-14", "--includedir"], text=True).strip()
        partial = built.with_suffix(f".{os.getpid()}")
        subprocess.run(["c++", "-shared", "-fPIC", "-isystem", headers, PLUG_IN, "-o", partial],
                       check=True)
        partial.replace(built)
    return built


def flags_for_target(compiler: str) -> list[str]:
    """Clang has to be told of a cross compiler's system, and of its C++ library."""
    if "mingw" not in compiler:
        return []
    headers = subprocess.check_output([compiler, "-print-file-name=include/c++"], text=True).strip()
    target = "x86_64-w64-mingw32"
    return [f"--target={target}", f"-isystem{headers}", f"-isystem{headers}/{target}",
            f"-isystem{headers}/backward"]


def check(root: Path, unit: Unit, plug_in: Path, everything: bool) -> tuple[bool, str]:
    """Returns whether it ran clang-tidy, and the complaints."""
    folders = sorted({source.parent for source in unit.sources})
    flags = [*unit.flags, *(f"-iquote{folder}" for folder in folders)]
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / unit.sources[0].name
        origins = paste(unit.sources, file)
        passed = REMEMBERED / fingerprint(root, unit, file, flags)
        if passed.exists() and not everything:
            return False, ""
        shallow = any(unit.sources[0].is_relative_to(root / folder) for folder in SHALLOW_FOLDERS)
        flags += ["-Xclang", "-analyzer-config", "-Xclang", SHALLOW if shallow else DEEP]
        flags += flags_for_target(unit.compiler)
        run = subprocess.run([TIDY, "--quiet", f"--config-file={root}/.clang-tidy", file,
                              f"--load={plug_in}", "--", *flags, "-Wno-unknown-warning-option"],
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if run.returncode == 0:
        passed.touch()
        return True, ""
    passed.unlink(missing_ok=True)
    text = re.sub(re.escape(str(file)) + r":(\d+)", lambda at: origins[int(at[1]) - 1], run.stdout)
    return True, f"{text}{TIDY} ended with status {run.returncode} on {unit.sources[0]}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="also check what has passed before")
    parser.add_argument("build", type=Path, help="a folder with compile_commands.json")
    parser.add_argument("sources", type=Path, nargs="+", help="under the working folder")
    arguments = parser.parse_args()

    root = Path.cwd()
    REMEMBERED.mkdir(parents=True, exist_ok=True)
    units = units_in(root, arguments.build, {source.resolve() for source in arguments.sources})
    units.sort(key=lambda unit: -len(unit.sources))  # the longest first, so that cores end together
    plug_in = build_plug_in()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: check(root, unit, plug_in, arguments.all), units))
    print(f"{TIDY} checked {sum(ran for ran, _ in results)} of {len(units)} units.")
    sys.exit("".join(complaints for _, complaints in results) or None)


if __name__ == "__main__":
    main()
