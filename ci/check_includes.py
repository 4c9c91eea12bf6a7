#!/usr/bin/python3
"""Checks that the product's folders stack, and that only those for one system call it."""
import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

PRODUCT = ("common", "layer", "tools/cli", "tools/interposer", "tools/stand_in")
PUBLIC_HEADERS = {"clleak/catch2.hpp", "clleak/clleak.h", "clleak/gtest.hpp", "clleak/scope.hpp"}
# Any other header that ends in .h is taken for the system's.
LIBRARIES = re.compile(r"(CL|fmt|spdlog)/.*|(cxxabi|demangle|zlib)\.h")
SYSTEMS = re.compile(r".*platform/(linux|windows)/")


def system_uses(text: str) -> list[str]:
    headers = re.findall(r"^#include <(.*\.h)>", text, re.MULTILINE)
    calls = re.findall(r'(?<![\w>"}])::\w+(?=\()', text)
    return [header for header in headers if not LIBRARIES.fullmatch(header)] + calls


def faults_in(root: Path) -> list[str]:
    faults = [f"{file.relative_to(root)} is no public header, so it belongs elsewhere"
              for file in sorted(root.glob("include/**/*.*"))
              if str(file.relative_to(root / "include")) not in PUBLIC_HEADERS]
    needs: dict[str, dict[str, str]] = defaultdict(dict)  # with an include that shows each need
    for path in sorted(path for top in PRODUCT for path in (root / top).rglob("*.[ch]pp")):
        file = path.relative_to(root)
        text = path.read_text()
        if not SYSTEMS.match(str(file)):
            faults += [f"{file} uses {use}; put that behind a header in common/platform"
                       for use in system_uses(text)]
        for header in map(Path, re.findall(r'^#include "(.*)"', text, re.MULTILINE)):
            system = SYSTEMS.match(str(header))
            if system and f"platform/{system[1]}/" not in str(file):
                faults.append(f"{file} includes {header}, which serves only {system[1]}")
            # The top-level folders must stack too, so that common cannot include the layer.
            for own, other in ((f"{file.parent}/", f"{header.parent}/"),
                               (file.parts[0], header.parts[0])):
                if own != other:
                    needs[own][other] = f"{file} includes {header}"
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        cycle = error.args[1]
        steps = (needs[user][used] for used, user in zip(cycle, cycle[1:]))
        faults.append("includes run in a circle: " + "; ".join(steps))
    return faults


if __name__ == "__main__":
    found = faults_in(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1])
    sys.exit("\n".join(found) or None)
