"""The manual shows what the product does, and stays short enough to be read."""
import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools/manual"))
from examples import BLOCK, ROOT, Reader, edited, is_same_output  # noqa: E402
from refresh import GENERATED, PAGES, install, up_to_date  # noqa: E402

BUILD = Path(os.environ.get("CLLEAK_BUILD", ROOT / "build"))
KIND_PAGES = [page for page in PAGES if page.parent.name == "findings"]
USERS_PAGES = [page for page in PAGES if page.parent.name != "contributing"]
SAMPLES = sorted(ROOT.glob("tests/samples/report-*.json"))
LINK = re.compile(r"\[([^][]+)\]\(([^)]+)\)")


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def clleak(*arguments):
    return subprocess.run([BUILD / "bin/clleak", *arguments], capture_output=True, text=True,
                          env=os.environ | {"CLLEAK_OPTIONS": ""})


def prose_of(page):
    return BLOCK.sub("", GENERATED.sub("", page.read_text()))


def names_in_first_column(page):
    return set(re.findall(r"^\| \[?`([^`]+)`", (ROOT / page).read_text(), re.MULTILINE))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    install(BUILD, folder)
    return folder


@each(PAGES)
def test_its_tables_programs_and_reports_are_the_products(page, prefix, tmp_path):
    reader = Reader(tmp_path, BUILD, prefix)
    assert up_to_date(page.read_text(), reader) == page.read_text(), "run tools/manual/refresh.py"
    if reader.is_edited:
        assert "\nSUMMARY: clleak: clean; " in reader.run_commands(), "the fix must leave no note"


@each(KIND_PAGES)
def test_a_kind_has_its_code_its_report_its_fix_and_its_limits(page):
    text = page.read_text()
    parts = [f"# {page.stem}\n\n", f"```c {page.stem}.c\n", "```console\n", f": {page.stem}: ",
             "## Fix\n", "```diff\n", "## When it can be wrong\n"]
    assert re.match(".*".join(map(re.escape, parts)), text, re.DOTALL)


def test_the_kinds_that_are_listed_are_those_with_pages():
    kinds = {page.stem for page in KIND_PAGES}
    assert len(kinds) >= 25
    assert names_in_first_column("docs/findings.md") == kinds
    assert set(re.findall(r"^([a-z-]+)  ", clleak("explain").stdout, re.MULTILINE)) == kinds


@each(KIND_PAGES)
def test_explain_prints_the_page(page):
    explained = clleak("explain", page.stem)
    assert (explained.returncode, explained.stderr) == (0, "")
    indented = BLOCK.sub(lambda block: textwrap.indent(block["text"], "    ")[:-1],
                         page.read_text())
    assert explained.stdout == LINK.sub(r"\1", indented)


@pytest.mark.parametrize("typed", ["Unflushed-wait", "unflushed_wait", "unflushed-wait:"])
def test_explain_takes_a_kind_as_people_copy_it(typed):
    assert clleak("explain", typed).stdout.startswith("# unflushed-wait\n")


@pytest.mark.parametrize("arguments, message", [
    (["driver"], "no kind of finding is called 'driver'; see driver-growth and driver-held"),
    (["leaks"], "see leak;"),
    (["\x1b[2J"], "clleak explain lists them all"),
    ([""], "no kind of finding is called ''"),
    (["leak", "backlog"], "explain takes one kind"),
])
def test_explain_refuses_what_is_no_kind(arguments, message):
    refusal = clleak("explain", *arguments)
    assert (refusal.returncode, refusal.stdout) == (125, "")
    assert message in refusal.stderr and "\x1b" not in refusal.stderr


def test_the_help_in_sarif_is_the_page():
    log = json.loads(clleak("report", "--sarif", "/dev/stdout", SAMPLES[0]).stdout)
    rules = {rule["id"]: rule for rule in log["runs"][0]["tool"]["driver"]["rules"]}
    for page in KIND_PAGES:
        rule = rules[page.stem]
        assert rule["help"]["markdown"] == LINK.sub(r"\1", page.read_text())
        assert rule["help"]["text"] == clleak("explain", page.stem).stdout
        assert 40 < len(rule["fullDescription"]["text"]) <= 1024  # GitHub's limit


@each(SAMPLES)
def test_a_stored_report_is_shown_with_the_labels_of_today(page):
    text = clleak("report", "--verbose", page).stderr
    labels = {label.strip() for label in re.findall(r"^  (\S.{6}) ", text, re.MULTILINE)}
    assert labels and labels <= names_in_first_column("docs/reports.md")


def keys_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_in, value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


@each(SAMPLES)
def test_the_reference_has_every_field_that_is_written(page):
    written = json.loads(clleak("report", "--json", "/dev/stdout", page).stdout)
    assert keys_in(written) - names_in_first_column("docs/report-format.md") <= {"label", "text"}


@each([*PAGES, ROOT / "CHANGELOG.md"])
def test_its_links_lead_somewhere(page):
    for _, target in LINK.findall(BLOCK.sub("", page.read_text())):
        if target.startswith("https://"):
            continue
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", BLOCK.sub("", file.read_text()), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                              for heading in headings], target


def test_the_readme_and_the_users_pages_are_short():
    assert len((ROOT / "README.md").read_text().split()) <= 900
    assert sum(len(prose_of(page).split()) for page in USERS_PAGES) <= 9000


def test_only_what_varies_between_runs_may_differ_from_a_page():
    shown = "(pid 12) waited 3 ms: 100 buffers (4.0 KiB) at a.c:6, about 7,000 per second"
    again = "(pid 9) waited 1.5 s: 100 buffers (4.0 KiB) at a.c:6, about 8 per second"
    assert is_same_output(shown, again)
    for old, new in [("100", "101"), ("4.0", "8.0"), (":6", ":7"), ("waited", "slept")]:
        assert not is_same_output(shown, shown.replace(old, new))


def test_a_fix_that_no_longer_fits_its_program_is_refused():
    assert edited("a\nb\n", " a\n-b\n+c\n") == "a\nc\n"
    with pytest.raises(ValueError):
        edited("a\nb\n", " x\n+c\n")
