"""A leak has one status, wherever it is shown, until a check answers it."""

import json

import pytest

from support.pages import read_page, run_folder
from support.project import cases

CLEAN = [{"n": -1, "say": "a"}]
REQUIRED = {"leakage": "required"}


def check(project, rows, *flags, name="train.jsonl"):
    project.write(name, rows)
    return project.cli("leakage", "check", "--training", name, "--record", *flags).code


@pytest.mark.parametrize(("wrong", "answer", "code"), [(0, "Ready to ship", 0), (50, "Do not ship", 1)])
def test_a_clean_check_after_a_leak_gives_what_the_gate_would(project, standing, wrong, answer, code):
    project.setup(cases(50, wrong), policy=REQUIRED)
    assert (check(project, cases(3)), project.cli("run").code) == (3, 3)
    assert standing() == ("Do not ship", 3, ["leakage_found"])
    assert (check(project, CLEAN), standing()[:2]) == (0, (answer, code))
    assert "found in train.jsonl: " not in read_page(project.root / "site/index.html").text
    assert (project.cli("gate").code, standing()[:2]) == (code, (answer, code))


@pytest.mark.parametrize("before", [True, False])
def test_a_leak_that_is_not_required_warns_on_every_page(project, standing, before):
    project.setup()
    assert not before or check(project, cases(3)) == 3
    folder = run_folder(project)
    assert before or check(project, cases(3)) == 3
    assert standing() == ("Can ship, with warnings", 0, ["leakage_found"])
    assert "Release allowed, with warnings" in read_page(project.root / "site" / folder / "index.html").text
    assert json.loads((project.root / "site" / folder / "run.json").read_text())["release_action"] == "WARN"
    assert project.cli("gate", "--json").json["release_action"] == "WARN"


def test_an_edit_to_the_training_file_does_not_lift_a_near_leak(project, standing):
    near = [{"n": 3.001, "say": "a"}]
    project.setup(policy=REQUIRED).cli("run")
    assert (check(project, near, "--near"), check(project, near + CLEAN)) == (3, 0)
    assert (standing()[2], project.cli("gate").code) == (["leakage_found"], 3)
    assert (check(project, CLEAN, "--near"), standing()[1], project.cli("gate").code) == (0, 0, 0)


def test_a_check_of_one_file_does_not_vouch_for_another_that_changed(project, standing):
    check(project.setup(policy=REQUIRED), CLEAN)
    project.cli("run")
    project.write("train.jsonl", cases(3))
    assert (project.cli("gate").code, check(project, CLEAN, name="more.jsonl")) == (3, 0)
    assert standing()[1:] == (3, ["leakage_not_checked"])


def test_a_check_of_another_suite_shows_that_the_run_is_stale(project, standing):
    project.setup().cli("run")
    check(project.setup(cases(60)), CLEAN)
    assert standing()[1:] == (3, ["stale_evidence"])
    assert (project.setup().cli("gate").code, standing()[1]) == (0, 0)


def test_mended_training_data_does_not_clear_an_earlier_run(project):
    check(project.setup(policy=REQUIRED), cases(3))
    project.cli("run")
    project.cli("run")
    check(project, CLEAN)
    assert [run["release_action"] for run in project.cli("runs", "--json").json["runs"]] == ["ALLOW", "BLOCK"]


def test_a_recipes_page_shows_a_later_leak(project, standing):
    app = "def predict(case, config):\n    return {'label': 'a', 'seed': config['seed']}\n"
    project.setup(cases(100), app, policy={"allow_approximate_methods": True})
    checkpoints = {f"s{seed}": {"config": {"seed": seed}} for seed in range(3)}
    rule = {"id": "recipe", "criterion": "correct", "min": 0.8}
    project.write("seeds.yaml", {"seeds": {"recipe": "net", "checkpoints": checkpoints, "rule": rule}})
    assert (check(project, CLEAN), project.cli("seeds").code, standing()[0]) == (0, 0, "The recipe passes")
    assert (check(project, cases(3)), standing()) == (3, ("Leakage found", 3, ["leakage_found"]))
    text = read_page(next(project.root.glob("site/seeds/*/index.html"))).text
    assert "LEAKED" in text and "CLEAN" not in text
