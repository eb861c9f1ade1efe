"""Nothing of one project or spec counts for or against another in the same store."""

import json

import pytest

from support.project import ECHO, Project, cases
from support.waiting import wait_for

STORE = ("--store", "../store")


@pytest.fixture
def other(project):
    return Project(project.root.with_name("other")).setup(project="other")


def answers(project):
    return {each["project"]: each["reasons"] for each in project.cli("status", "--json", *STORE).json["projects"]}


@pytest.mark.parametrize(
    ("rows", "theirs"), [(cases(3), ["leakage_found", "no_run"]), ([{"n": -1, "say": "a"}], ["no_run"])]
)
def test_a_leakage_check_is_its_own_projects(project, other, rows, theirs):
    project.setup(policy={"leakage": "required"}).cli("run", *STORE)
    other.write("train.jsonl", rows)
    other.cli("leakage", "check", "--training", "train.jsonl", "--record", *STORE)
    assert project.cli("gate", "--json", *STORE).json["reasons"] == ["leakage_not_checked"]
    assert answers(project) == {"test": ["leakage_not_checked"], "other": theirs}


def test_an_interrupted_run_is_its_own_projects(project, other):
    project.setup().cli("run", *STORE)
    other.write("app.py", "import time\ndef predict(case):\n    time.sleep(60)\n")
    with other.spawn("run", *STORE) as process:
        wait_for(lambda: any(path.stat().st_size for path in project.root.parent.glob("store/pending/*.journal")))
        process.terminate()
    assert project.cli("gate", *STORE).code == 0
    assert project.cli("run", "--resume", *STORE).code == project.cli("store", "gc", *STORE).code == 0
    assert answers(project) == {"test": [], "other": ["run_not_finished", "no_run"]}
    assert other.cli("gate", *STORE).code == 5
    project.cli("store", "merge", "../store", "--store", "copy", "--without-content")
    assert project.cli("status", "--store", "copy").code == 5


def test_latest_is_the_projects_own(project, other):
    ours = project.setup(cases(10, 40)).cli("run", "--json", *STORE).json["run_id"]
    theirs = other.cli("run", "--json", *STORE).json["run_id"]
    assert [project.cli(name, "--json", *STORE).json["run_id"] for name in ("gate", "inspect")] == [ours, ours]
    assert [run["reference"] for run in project.cli("runs", "--json", *STORE).json["runs"]] == [None, "latest"]
    refused = project.setup().cli("gate", theirs, *STORE)
    assert refused.code == 2 and "`other`" in refused.err


def test_two_specs_of_one_project_each_have_their_newest_run(project, standing):
    project.setup().write("hard.jsonl", cases(10, 40))
    spec = json.loads((project.root / "oloproof.yaml").read_text())
    project.write("hard.yaml", spec | {"dataset": "hard.jsonl"})
    assert [project.cli("run", "--config", name).code for name in ("hard.yaml", "oloproof.yaml")] == [1, 0]
    assert (standing()[:2], project.cli("gate").code) == (("Do not ship", 1), 0)
    project.write("hard.jsonl", cases(60))
    assert (project.cli("run", "--config", "hard.yaml").code, standing()[1]) == (0, 0)


@pytest.mark.parametrize(
    "setting", ["system.timeout_s=500", "system.name=other", "evaluators.1.timeout_s=9", "concurrency.judge=1"]
)
def test_what_only_paces_or_describes_makes_nothing_stale(project, setting):
    project.write("checks.py", "def fine(output):\n    return True")
    evaluators = [
        {"type": "exact_match", "criterion": "correct", "field": "label"},
        {"type": "python", "criterion": "fine", "callable": "checks:fine", "deterministic": True},
    ]
    project.setup(evaluators=evaluators).cli("run")
    assert project.cli("gate", "--set", setting).code == 0
    assert project.cli("run", "--reuse", "latest", "--set", setting, "--json").json["usage"]["system"]["calls"] == 0


def test_an_unrelated_evaluator_does_not_stop_a_comparison(project):
    def evaluator(name):
        project.write(f"{name}.py", "def score(output):\n    return True")
        return {"type": "python", "criterion": name, "callable": f"{name}:score", "deterministic": True}

    rules = [{"id": "no-worse", "metric": "first", "kind": "non_inferiority", "margin": 0.1}]
    project.setup(evaluators=[evaluator("first")], rules=rules).cli("run")
    project.setup(app=ECHO + "# new", evaluators=[evaluator("first"), evaluator("second")], rules=rules).cli("run")
    assert project.cli("compare", "latest", "latest~1").code == 0
    project.write("first.py", "def score(output):\n    return 1")
    project.cli("run")
    assert project.cli("compare", "latest", "latest~1").code == 2
