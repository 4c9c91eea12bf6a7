"""Which line clleak --heap and heaptrack each name for a leak on the heap."""
import json
import re
import subprocess
import tempfile
from pathlib import Path


def by_clleak(launcher: str, command: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        subprocess.run([launcher, "--heap", "--json", report, *command], capture_output=True)
        findings = json.loads(report.read_text())["findings"]
    for finding in findings:
        if finding["kind"] != "heap-growth":
            continue
        site = next(frame for frame in finding["stack"]
                    if not any(frame.get(mark) for mark in ("binding", "wrapper", "library")))
        return f"{Path(site['file']).name}:{site['line']}"
    return "none"


def by_heaptrack(command: list[str]) -> str:
    """The first line outside the system's headers, on the stack that had most at the peak."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["heaptrack", "--output", f"{folder}/trace", *command], capture_output=True)
        text = subprocess.run(
            ["heaptrack_print", "--print-allocators=0", "--print-temporary=0", "--peak-limit=1",
             "--merge-backtraces=0", next(Path(folder).glob("trace*"))],
            capture_output=True, text=True, check=True).stdout
    largest = text.partition("peak memory consumed over")[2].partition("\n\n")[0]
    for file, line in re.findall(r"^ +at (.*):(\d+)$", largest, re.MULTILINE):
        if file.startswith("/") and not file.startswith("/usr/"):
            return f"{Path(file).name}:{line}"
    module = re.search(r"^ +in (.*)$", largest, re.MULTILINE)
    return f"no line; in {Path(module[1]).name}" if module else "none"
