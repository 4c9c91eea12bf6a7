#!/usr/bin/python3
"""Brings the manual's generated tables, programs and reports up to date. Run ci/test.sh first."""
import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from examples import ROOT, Reader

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GENERATED = re.compile(r"(<!-- generated: ([a-z-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def install(build: Path, prefix: Path) -> None:
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True,
                   stdout=subprocess.DEVNULL)


def up_to_date(page: str, reader: Reader) -> str:
    def with_table(found: re.Match[str]) -> str:
        table = subprocess.check_output([reader.build / "tools/clleak_print_table", found[2]],
                                        text=True)
        return f"{found[1]}\n{table}\n{found[3]}"

    return reader.follow(GENERATED.sub(with_table, page))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a build with the tests")
    parser.add_argument("pages", type=Path, nargs="*", default=PAGES, help="by default, all")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / "prefix"
        install(arguments.build, prefix)
        for page in arguments.pages:
            reader = Reader(Path(tempfile.mkdtemp(dir=scratch)), arguments.build.resolve(), prefix)
            text = up_to_date(page.read_text(), reader)
            if text != page.read_text():
                page.write_text(text)
                print(f"Changed {page}")


if __name__ == "__main__":
    main()
