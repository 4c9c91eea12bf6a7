"""GitHub refuses a SARIF file that breaks the schema."""
import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CLLEAK_BUILD", HERE.parents[1] / "build"))
SCHEMA = HERE / "node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json"


def valid_run(*arguments):
    environment = os.environ | {"OCL_ICD_VENDORS": f"{BUILD}/tests/fake_driver/vendors/",
                                "OPENCL_LAYERS": "", "CLLEAK_OPTIONS": ""}
    log = json.loads(subprocess.run([BUILD / "bin/clleak", *arguments], env=environment,
                                    capture_output=True).stdout)
    jsonschema.validate(log, json.loads(SCHEMA.read_text(encoding="utf-8-sig")))
    return log["runs"][0]


def audit(*command):
    return valid_run("--sarif", "/dev/stdout", *command)


@pytest.mark.parametrize("sample", sorted(HERE.parent.glob("samples/report-*.json")),
                         ids=lambda path: path.name)
def test_every_stored_report_gives_valid_sarif(sample):
    run = valid_run("report", "--sarif", "/dev/stdout", sample)
    assert len(run["results"]) == len(json.loads(sample.read_text())["findings"])


def test_each_rule_has_what_github_shows():
    for rule in audit("true")["tool"]["driver"]["rules"]:
        assert len(rule["fullDescription"]["text"]) > len(rule["shortDescription"]["text"])
        assert "## Fix" in rule["help"]["text"] and "```diff" in rule["help"]["markdown"]


def test_a_code_flow_runs_from_main_to_the_call():
    [result] = audit(BUILD / "tests/programs/scenarios", "two_callers")["results"]
    assert len(result["codeFlows"]) == 2
    for flow in result["codeFlows"]:
        steps = [step["location"] for step in flow["threadFlows"][0]["locations"]]
        assert steps[0]["message"]["text"] == "main"
        assert steps[-1]["message"]["text"].endswith("x clCreateBuffer")
        assert steps[-1]["physicalLocation"] == result["locations"][0]["physicalLocation"]


@pytest.mark.parametrize("stripping, titles", [
    ("--strip-debug", ["path: 2x clCreateBuffer"]),
    ("--strip-all", ["path: 1x clCreateBuffer"] * 2),
])
def test_paths_that_look_alike_count_as_one(tmp_path, stripping, titles):
    program = tmp_path / "scenarios"
    subprocess.run(["strip", stripping, "-o", program, BUILD / "tests/programs/scenarios"],
                   check=True)
    [result] = audit(program, "twice_from_one_function")["results"]
    assert [stack["message"]["text"] for stack in result["stacks"]] == titles
    assert len(result["codeFlows"]) == len(titles)
