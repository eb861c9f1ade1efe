import json
import os
import shutil
from pathlib import Path

import pytest

from oloproof_files.ours import written_by_us

RELEASED = Path(__file__).parents[1] / "fixtures" / "format_1"


@pytest.fixture
def released(project):
    shutil.copytree(RELEASED, project.root, dirs_exist_ok=True)
    (project.root / "store").rename(project.root / ".oloproof")
    return project


def test_what_commands_print_is_ours(released):
    every = {"": "terminal output", "--json": "JSON output", "--summary markdown": "Markdown summary"}
    commands = dict.fromkeys(["gate", "status", "compare latest latest~1", "plan --dry-run", "seeds"], tuple(every))
    commands["leakage check --training training.jsonl"] = ("", "--json")
    others = ["runs", "inspect", "inspect --failures", "validate", "store verify", "drift history", "gate nothing"]
    commands |= dict.fromkeys([*others, "site --out site"], ("--json",))
    wrong = {}
    for command, flags in commands.items():
        for flag in flags:
            printed = released.cli(*f"{command} {flag}".split())
            if written_by_us(released.write("printed", printed.out.encode())) != every[flag]:
                wrong[command, flag] = printed.out[:500] or printed.err
    assert not wrong


def test_what_commands_write_is_ours(released):
    for command in (
        "gate --junit a.xml",
        "gate nothing --junit b.xml",
        "plan",
        "schema",
        "report --html a.html --markdown a.md",
        "labels export --again",
        "labels export --again --out a.csv",
        "site --out site",
    ):
        released.cli(*command.split())
    kinds = {
        "a.xml": "JUnit report",
        "b.xml": "JUnit report",
        "oloproof.plan.json": "saved plan",
        "a.html": "HTML report",
        "a.md": "Markdown report",
        "labelling.html": "labelling page",
        "a.csv": "label sheet",
        "site/index.html": "HTML report",
        "site/oloproof-site.txt": "site manifest",
        "labels/polite.jsonl": "label file",
        "golden/baseline.json": "drift baseline",
    } | {f"schema/{name}": "JSON Schema" for name in os.listdir(released.root / "schema")}
    assert {name: written_by_us(released.root / name) for name in kinds} == kinds


def test_a_labelling_page_replaces_only_its_own_kind(released):
    released.cli("report", "--html", "report.html")
    names = ("labelling.html", "labelling.html", "report.html")
    assert [released.cli("labels", "export", "--again", "--out", name).code for name in names] == [0, 0, 2]
    assert written_by_us(released.root / "report.html") == "HTML report"


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\x80\x04\0model",
        '<?xml version="1.0"?>\n<testsuites tests="1">\n  <testsuite name="pytest" tests="1">\n    <properties />',
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>Oloproof</title>\n',
        "# Run notes\n\nWe gate with Oloproof.\n",
        "item,case,label\n1,2,3\n",
        json.dumps({"run_id": "a" * 64, "exit_code": 0, "threshold": 0.5}, indent=2),
        json.dumps({"format": 1, "probes": {"a": 1}}, indent=2),
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", "$defs": {"A": {}}}, indent=2),
    ],
)
def test_a_users_file_is_not_ours(project, content):
    assert written_by_us(project.write("file", content)) is None


def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert [written_by_us(tmp_path / name) for name in ("pipe", "absent", ".")] == [None] * 3
