"""The scripts that guard the code must fail when they should."""
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

CI = Path(__file__).resolve().parents[2] / "ci"

needs_tidy = pytest.mark.skipif(
    not (shutil.which("clang-tidy-14") and Path("/usr/lib/llvm-14/include/clang").is_dir()),
    reason="ci/packages.sh lint installs clang-tidy, and the headers for its plug-in")


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


STACKED = {
    "include/clleak/clleak.h": "",
    "common/platform/linux/files.cpp": "#include <unistd.h>\nint pid = ::getpid();\n",
    "layer/platform/windows/a.cpp": '#include "common/platform/windows/win32.hpp"\n',
    "layer/low/a.hpp":
        '#include <CL/cl.h>\n#include "common/platform/files.hpp"\nint b = c::d();\n',
    "layer/high/b.hpp": '#include "layer/low/a.hpp"\n',
}


@pytest.mark.parametrize("files, complaint", [
    ({}, ""),
    ({"layer/low/c.cpp": '#include "layer/high/b.hpp"'}, "low/c.cpp includes layer/high/b.hpp"),
    ({"common/text/c.cpp": '#include "layer/low/a.hpp"'}, "includes run in a circle"),
    ({"layer/low/c.cpp": "#include <unistd.h>"}, "c.cpp uses unistd.h"),
    ({"tools/cli/c.cpp": "int pid = ::getpid();"}, "c.cpp uses ::getpid"),
    ({"common/platform/c.cpp": "#include <unistd.h>"}, "c.cpp uses unistd.h"),
    ({"layer/low/c.cpp": '#include "common/platform/linux/d.hpp"'}, "serves only linux"),
    ({"include/clleak/private.hpp": ""}, "private.hpp is no public header"),
])
def test_includes_are_checked(tmp_path, files, complaint):
    write(tmp_path, STACKED | files)
    run = subprocess.run([CI / "check_includes.py", tmp_path], capture_output=True, text=True)
    assert run.returncode == (1 if complaint else 0)
    assert complaint in run.stderr


@needs_tidy
def test_tidy_checks_what_a_change_can_affect(tmp_path):
    unity = tmp_path / "build/Unity/unity.cxx"
    write(tmp_path, {
        ".clang-tidy": "{Checks: '-*,clang-analyzer-core.*', WarningsAsErrors: '*'}",
        "parts.hpp": "#pragma once\n#define PARTS 2\n",
        "first.cpp": '#include "parts.hpp"\nint parts() { return PARTS; }\n',
        "second.cpp": '#include "parts.hpp"\n\nint share(int whole) { return whole / parts(); }\n',
        "alone.c": "int one(void) { return 1; }\n",
        unity: f'#include "{tmp_path}/first.cpp"\n#include "{tmp_path}/second.cpp"\n',
        "build/compile_commands.json": json.dumps(
            [{"file": str(unity), "command": f"c++ -o unity.o -c {unity}"}]),
    })

    def tidy(*options):
        sources = ["first.cpp", "second.cpp", "alone.c"]
        return subprocess.run([CI / "tidy.py", *options, "build", *sources],
                              cwd=tmp_path, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)},
                              capture_output=True, text=True)

    assert "checked 2 of 2" in tidy().stdout
    assert "checked 0 of 2" in tidy().stdout
    assert "checked 2 of 2" in tidy("--all").stdout
    write(tmp_path, {"parts.hpp": "#pragma once\n#define PARTS 0\n"})
    for _ in range(2):
        run = tidy()
        assert run.returncode == 1
        assert "checked 1 of 2" in run.stdout
        assert f"{tmp_path}/second.cpp:3:37: error: Division by zero" in run.stderr


@needs_tidy
def test_tidy_passes_over_only_the_systems_headers(tmp_path):
    write(tmp_path, {
        ".clang-tidy":
            "{Checks: '-*,modernize-use-nullptr', WarningsAsErrors: '*', HeaderFilterRegex: '.*'}",
        "own.hpp": "template <class Type> struct Own { int* field = 0; };\n",
        "main.cpp": '#include <utility>\n#include "own.hpp"\nint* global = 0;\n',
        "build/compile_commands.json": "[]",
    })
    run = subprocess.run([CI / "tidy.py", "build", "main.cpp"], cwd=tmp_path, capture_output=True,
                         text=True)
    assert run.returncode == 1
    assert "own.hpp:1:49: error: use nullptr" in run.stderr
    assert f"{tmp_path}/main.cpp:3:15: error: use nullptr" in run.stderr


STAGES = ["lint", "loaders", "no-unity", "packages", "runtimes", "sanitize", "test", "versions",
          "windows"]


def run_ci(tmp_path, failing):
    """Runs .ci/run in a clone whose stages only say where they are."""
    clone = tmp_path / "clone"
    shutil.copytree(CI, clone / "ci")
    shutil.copytree(CI.parent / ".ci", clone / ".ci")
    for stage in STAGES:
        (clone / f"ci/{stage}.sh").write_text(
            f'#!/bin/sh\necho "{stage} in $PWD"\nexit {int(stage == failing)}\n')
    return subprocess.run(["bash", clone / ".ci/run"], capture_output=True, text=True,
                          env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)})


def test_ci_runs_each_stage_at_one_path_and_gives_its_time(tmp_path):
    run = run_ci(tmp_path, None)
    assert run.returncode == 0
    for stage in STAGES:
        assert f"{stage} in {tmp_path}/clleak/tree\n" in run.stdout
        assert re.search(rf"^ +\d+ +\d+  ci/{stage}.sh", run.stdout, re.MULTILINE)


@pytest.mark.parametrize("failing", STAGES)
def test_ci_fails_if_any_stage_does(tmp_path, failing):
    run = run_ci(tmp_path, failing)
    assert run.returncode == 1
    assert f"Failed: ci/{failing}.sh" in run.stderr
    assert "All checks passed" not in run.stdout
