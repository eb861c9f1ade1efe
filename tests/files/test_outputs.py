import os

import pytest

from support.project import cases

WRITERS = [
    "run --junit",
    "gate --junit",
    "gate no-such-run --junit",
    "plan --out",
    "report --html",
    "report --markdown",
    "seeds --html",
    "leakage check --training train --write-clean",
]
LABEL = {"item": "item-" + "0" * 20, "label": "yes", "labelled_by": "a script"}


@pytest.fixture
def ran(project):
    project.setup().write("train/part-1.jsonl", cases(5))
    project.cli("run")
    return project


@pytest.mark.parametrize("command", WRITERS)
def test_no_flag_replaces_what_is_not_its_own(ran, command):
    ran.write("labels.jsonl", [LABEL])
    ran.write("mine.html", "<p>Mine</p>")
    (ran.root / "soft.jsonl").symlink_to("suite.jsonl")
    os.link(ran.root / "train/part-1.jsonl", ran.root / "hard.jsonl")
    before = ran.snapshot()
    for name in [
        "suite.jsonl",
        "app.py",
        "release.yaml",
        "labels.jsonl",
        "mine.html",
        "soft.jsonl",
        "hard.jsonl",
        "train/part-1.jsonl",
    ]:
        outcome = ran.cli(*command.split(), name)
        assert (outcome.code, name in outcome.err) == (2, True), outcome.err
    assert ran.snapshot() == before


@pytest.mark.parametrize("command", ["run --junit", "plan --out", "report --html", "report --markdown"])
def test_an_empty_file_an_earlier_output_and_a_stream_are_written(ran, command):
    path = ran.write("out", "")
    assert [ran.cli(*command.split(), name).code for name in ("out", "out", "/dev/stdout")] == [0, 0, 0]
    assert path.read_bytes()


def test_default_names_are_guarded_too(ran):
    ran.write("oloproof.plan.json", {"mine": 1})
    ran.write("schema/seeds.schema.json", {"mine": 1})
    before = ran.snapshot()
    assert [ran.cli("plan").code, ran.cli("schema").code, ran.cli("plan", "--dry-run").code] == [2, 2, 0]
    assert ran.snapshot() == before


def test_an_empty_input_is_not_replaced(project):
    project.setup(system={"code_paths": ["empty.py"]})
    for name in ("empty.py", "suite.jsonl"):
        path = project.write(name, "")
        assert (project.cli("run", "--junit", name).code, path.read_bytes()) == (2, b"")


def test_a_clean_suite_replaces_only_its_equal(ran):
    check = ("leakage", "check", "--training", "train", "--write-clean")
    assert [ran.cli(*check, "clean.jsonl").code for _ in range(2)] == [3, 3]
    ran.write("smoke.jsonl", cases(9))
    ran.write("odd.jsonl.gz", b"\x1f\x8b\xff")
    before = ran.snapshot()
    assert [ran.cli(*check, name).code for name in ("smoke.jsonl", "odd.jsonl.gz", "train/new.jsonl")] == [2, 2, 2]
    assert ran.snapshot() == before
