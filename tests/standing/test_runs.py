"""The standing follows the gate, and a what-if is no part of it."""

import json
import shutil

import pytest

from support.installing import CHECKOUT
from support.pages import read_page, run_folder
from support.project import ECHO, cases

READY = ("Ready to ship", 0, [])
FAILED = ("Do not ship", 1, ["upper_bound_below_minimum"])
WRONG_BELOW = "def predict(case, config):\n    return {'label': 'b' if case['n'] < config.get('wrong', 0) else 'a'}\n"
LENIENT = {"rules": [{"id": "accurate", "metric": "correct", "min": 0.1}]}


def test_an_empty_store_is_no_evidence(project):
    assert project.setup().cli("status").code == 2
    assert not (project.root / ".oloproof").exists()


def test_a_gate_that_blocks_as_stale_stands_until_one_passes(project, standing):
    project.setup().cli("run")
    project.write("app.py", ECHO + "# edited")
    assert (standing(), project.cli("gate").code) == (READY, 3)
    assert standing() == ("Not enough evidence to ship", 3, ["stale_evidence"])
    project.write("app.py", ECHO)
    assert (project.cli("gate").code, standing()) == (0, READY)


def test_a_run_that_another_has_followed_keeps_its_own_verdict(project):
    project.setup().cli("run")
    project.write("app.py", ECHO + "# edited")
    assert [project.cli(command).code for command in ("gate", "run")] == [3, 0]
    assert project.cli("gate", "latest~1").code == 3
    assert [run["release_action"] for run in project.cli("runs", "--json").json["runs"]] == ["ALLOW", "ALLOW"]


@pytest.mark.parametrize("flags", [("--set", "rules.0.min=0.1"), ("--policy", "lenient.yaml")])
def test_a_what_if_is_labelled_and_not_published(project, standing, flags):
    folder = run_folder(project.setup(cases(20, 30)))
    project.write("lenient.yaml", LENIENT)
    before = project.snapshot(".oloproof")
    assert (project.cli("gate", *flags).code, project.cli("gate", *flags, "--json").json["what_if"]) == (0, True)
    assert "what-if" in project.cli("gate", *flags).out
    assert "What-if" in project.cli("gate", *flags, "--summary", "markdown").out
    assert (project.snapshot(".oloproof"), standing()) == (before, FAILED)
    assert json.loads((project.root / "site" / folder / "run.json").read_text())["release_action"] == "BLOCK"


def test_a_run_under_a_set_policy_is_stored_with_the_verdict_of_the_file(project, standing):
    outcome = project.setup(cases(20, 30)).cli("run", "--set", "rules.0.min=0.1", "--json")
    assert (outcome.code, outcome.json["what_if"], standing()) == (0, True, FAILED)
    assert project.setup().cli("run", "--set", "rules.0.min=0.999").code == 3
    assert standing() == READY


def test_a_policy_that_only_set_makes_valid_gives_no_standing(project, standing):
    project.setup(rules=[{"id": "accurate", "metric": "corect", "min": 0.8}])
    assert project.cli("run", "--set", "rules.0.metric=correct").code == 0
    assert standing() == ("Not enough evidence to ship", 3, ["what_if_only"])
    assert (project.setup().cli("gate").code, standing()) == (0, READY)


def test_a_run_under_its_own_policy_file_is_no_what_if(project, standing):
    project.setup(cases(20, 30)).write("lenient.yaml", LENIENT)
    project.cli("run", "--policy", "lenient.yaml")
    assert not project.cli("gate", "--policy", "lenient.yaml", "--json").json["what_if"]
    assert standing() == READY


@pytest.fixture
def outdone(project):
    """The newest run passes its gate, and failed a comparison."""
    project.setup(cases(200), WRONG_BELOW).cli("run")
    project.setup(cases(200), WRONG_BELOW, {"config": {"wrong": 20}}).cli("run")
    assert compare(project, "strict.yaml", kind="non_inferiority", margin=0.01) == 1
    return project


def compare(project, name, *flags, **rule):
    project.write(name, {"rules": [{"id": name, "metric": "correct", **rule}]})
    return project.cli("compare", "latest", "latest~1", "--policy", name, *flags).code


def test_only_a_pass_of_its_rules_lifts_a_failed_comparison(outdone, standing):
    failed = ("Do not ship", 1, ["difference_beyond_margin"])
    assert (compare(outdone, "strict.yaml", min=0.5), standing()) == (3, failed)
    assert (compare(outdone, "other.yaml", kind="non_inferiority", margin=0.5), standing()) == (0, failed)
    what_if = ("--set", "rules.0.margin=0.5")
    assert (compare(outdone, "strict.yaml", *what_if, kind="non_inferiority", margin=0.01), standing()) == (0, failed)
    assert (compare(outdone, "strict.yaml", kind="non_inferiority", margin=0.1), standing()[:2]) == (3, failed[:2])
    assert (compare(outdone, "strict.yaml", kind="non_inferiority", margin=0.5), standing()) == (0, READY)


def test_running_the_same_system_again_does_not_lift_a_failed_comparison(outdone, standing):
    assert (outdone.cli("run").code, standing()[0]) == (0, "Do not ship")
    assert (outdone.setup(cases(200), WRONG_BELOW, {"config": {"wrong": 1}}).cli("run").code, standing()) == (0, READY)


def test_the_front_page_leads_with_the_worst_cause(outdone, standing):
    outdone.write("app.py", WRONG_BELOW + "# edited")
    assert outdone.cli("gate").code == 3
    assert standing() == ("Do not ship", 1, ["difference_beyond_margin", "stale_evidence"])
    text = read_page(outdone.root / "site/index.html").text
    assert "Do not ship Comparison: The rule failed." in text


def test_a_store_of_the_first_release_has_a_standing(project, standing):
    shutil.copytree(CHECKOUT / "tests/fixtures/format_1", project.root, dirs_exist_ok=True)
    assert standing("--store", "store") == standing("--store", "public-store")
    (found,) = project.cli("status", "--store", "store", "--json").json["projects"]
    assert {finding["check"] for finding in found["findings"]} == {"gate", "comparison", "recipe", "drift"}
    assert project.cli("run", "--store", "store", "--json").json["reasons"] == ["comparison_required"]
    assert project.cli("compare", "latest", "latest~1", "--store", "store").code == 0
    assert project.cli("gate", "--store", "store").code == 0
    (found,) = project.cli("status", "--store", "store", "--json").json["projects"]
    assert [run["spec"] for run in found["runs"]] == ["oloproof.yaml"] * 3


def test_another_specs_run_does_not_follow_a_run_of_the_first_release(project):
    shutil.copytree(CHECKOUT / "tests/fixtures/format_1", project.root, dirs_exist_ok=True)
    shutil.copy(project.root / "oloproof.yaml", project.root / "other.yaml")
    project.write("app.py", (project.root / "app.py").read_text() + "# edited")
    assert project.cli("gate", "--store", "store").code == 3
    assert "run_id" in project.cli("run", "--config", "other.yaml", "--store", "store", "--json").json
    assert "stale_evidence" in project.cli("status", "--store", "store", "--json").json["reasons"]


def test_a_what_if_that_finds_the_run_stale_keeps_that_much(project, standing):
    project.setup().write("lenient.yaml", LENIENT)
    project.cli("run", "--policy", "lenient.yaml")
    assert "Release gate under lenient.yaml" in project.cli("status").out
    project.write("app.py", ECHO + "# edited")
    assert (project.cli("gate").code, standing()[2]) == (3, ["stale_evidence"])


def test_a_system_that_matches_itself_does_not_lift_its_failed_comparison(outdone, standing):
    outdone.cli("run")
    assert (compare(outdone, "strict.yaml", kind="non_inferiority", margin=0.05), standing()[0]) == (0, "Do not ship")


def test_a_recipe_under_a_set_policy_is_a_what_if(project, standing):
    project.setup(cases(100), WRONG_BELOW)
    checkpoints = {f"s{wrong}": {"config": {"wrong": wrong}} for wrong in range(3)}
    rule = {"id": "recipe", "criterion": "correct", "min": 0.8}
    project.write("seeds.yaml", {"seeds": {"recipe": "net", "checkpoints": checkpoints, "rule": rule}})
    assert project.cli("seeds").code == 4
    allowed = project.cli("seeds", "--set", "allow_approximate_methods=true")
    assert (allowed.code, "what-if" in allowed.out, standing()[1]) == (0, True, 4)
