"""Times a large file of suppressions against a large report."""
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

# Each names one function. They are the forms that people write, and that clleak generates.
RULE_FORMS = [
    "leak:part{0}::make",
    "leak:^part{0}::make_buffer$",
    "*:^part{0}::*_buffer",
    "leak:clCreateBuffer < ^part{0}::make_buffer$ < ^part{0}::load$",
]
FUNCTIONS = ["make_buffer", "load", "start"]


def leak_in_part(part: int) -> dict[str, Any]:
    own = [{"function": f"part{part}::{name}", "file": f"/src/part{part}.cpp", "line": 10 + depth,
            "module": "app", "offset": hex(0x1000 + part * 64 + depth)}
           for depth, name in enumerate(FUNCTIONS)]
    main = {"function": "main", "file": "/src/main.cpp", "line": 5, "module": "app",
            "offset": "0x100"}
    stack = [*own, main]
    return {"kind": "leak", "severity": "error", "object": "buffer", "count": 1, "bytes": 64,
            "stack": stack, "holds": [], "calls": ["clCreateBuffer"], "processes": [0],
            "related": [{"role": "path", "count": 1, "call": "clCreateBuffer", "stack": stack}]}


def report_with(findings: int) -> dict[str, Any]:
    process = {"pid": 1, "command": ["app"], "ended": "exit", "status": 0, "objects": findings,
               "commands": 0, "live_objects": findings}
    return {"format": 1, "verdict": "findings", "complete": True, "gaps": [],
            "processes": [process], "findings": [leak_in_part(part) for part in range(findings)]}


def seconds(launcher: str, rules: int, findings: int) -> float:
    """The whole of `clleak report`. The rules that match nothing come first."""
    with tempfile.TemporaryDirectory() as folder:
        report, suppressions = Path(folder) / "report.json", Path(folder) / "rules.supp"
        report.write_text(json.dumps(report_with(findings)))
        suppressions.write_text("".join(RULE_FORMS[part % len(RULE_FORMS)].format(part) + "\n"
                                        for part in reversed(range(rules))))
        start = time.perf_counter()
        run = subprocess.run([launcher, "report", "--suppressions", suppressions, report],
                             capture_output=True, text=True)
        end = time.perf_counter()
    if run.returncode != 0:
        sys.exit(f"the rules did not accept every finding:\n{run.stdout[-500:]}{run.stderr[-500:]}")
    return end - start
