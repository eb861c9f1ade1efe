import json
import shutil
import subprocess
import sys

import pytest

from support.project import ECHO, Project, cases

WATCHED = """
import sys
from oloproof.cli import run_cli

def hear(event, arguments):
    assert not event.startswith(("socket.", "subprocess.")), event

sys.addaudithook(hear)
sys.exit(run_cli(["plan", "--dry-run"]))
"""


def digest(project):
    return project.cli("plan", "--dry-run", "--json").json["digest"]


def test_a_dry_run_imports_no_user_code_opens_no_socket_and_writes_nothing(project):
    before = project.setup(app="open('imported', 'w')\n" + ECHO).snapshot()
    done = subprocess.run([sys.executable, "-c", WATCHED], cwd=project.root, capture_output=True, text=True)
    assert (done.returncode, project.snapshot()) == (0, before), done.stderr
    assert "PASS at 46 to 50; undecided at 34 to 45; FAIL at 0 to 33" in done.stdout


def test_the_digest_is_the_same_anywhere_and_ignores_formatting(project, tmp_path):
    original = digest(project.setup())
    moved = Project(shutil.copytree(project.root, tmp_path / "else where"))
    moved.write("release.yaml", "# why\r\nrules:\r\n- min: 0.80\r\n  metric: 'correct'\r\n  id: accurate\r\nversion: 1")
    assert digest(moved) == original
    from_outside = Project(tmp_path).cli("plan", "--dry-run", "--json", "--config", moved.root / "oloproof.yaml")
    assert from_outside.json["digest"] == original
    assert str(tmp_path) not in from_outside.out


def test_a_saved_plan_runs_as_it_was_made(project):
    project.setup(cases(45, 5)).cli("plan", "--out", "plan.json", "--set", "rules.0.min=0.999")
    outcome = project.cli("run", "--plan", "plan.json", "--json")
    saved = json.loads((project.root / "plan.json").read_text())
    assert (outcome.code, outcome.json["plan_digest"]) == (1, saved["digest"])
    saved["plan"]["steps"][-1]["policy"]["rules"][0]["min"] = 0.1
    for content in (saved, "[]", "not JSON"):
        project.write("plan.json", content)
        assert project.cli("run", "--plan", "plan.json").code == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("suite.jsonl", cases(49)),
        ("app.py", ECHO + "# edited"),
        ("release.yaml", {"rules": [{"id": "accurate", "metric": "correct", "min": 0.1}]}),
    ],
)
def test_a_saved_plan_is_refused_once_an_input_changes(project, name, content):
    project.setup().cli("plan")
    project.write(name, content)
    outcome = project.cli("run", "--plan", "oloproof.plan.json")
    assert (outcome.code, project.snapshot(".oloproof")) == (2, {})
    assert f"`{name}` changed" in outcome.err


def test_the_starter_project_passes_as_it_is(project):
    assert project.cli("init").code == 0
    for name in ("oloproof", "release"):
        schema = (project.root / f"{name}.yaml").read_text().splitlines()[0].split("$schema=")[1]
        assert json.loads((project.root / schema).read_text())["type"] == "object"
    outcome = project.cli("run")
    assert (outcome.code, outcome.err) == (0, "")
    project.write("app.py", "mine")
    assert project.cli("init").code == 2
    assert (project.root / "app.py").read_text() == "mine"
