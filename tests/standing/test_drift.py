"""Drift stands until a stable check or a new baseline of its own spec answers it."""

import subprocess

import pytest

from support.pages import read_page
from support.project import Project

USUAL, OTHER = "the refund is on its way", "the parcel was lost forever"


@pytest.fixture
def model(serve):
    def answer(request):
        message = {"message": {"content": server.says}, "finish_reason": "stop"}
        return request.reply({"model": "m", "choices": [message]}, 200 if server.says else 503)

    server = serve(answer)
    server.says = USUAL
    return server


def watch(project, model, name="drift.yaml"):
    """Gives a function that checks it while the model says something."""
    endpoint = {"base_url": model.url, "model": "m", "retries": 0}
    project.write(name, {"endpoint": endpoint, "baseline": f"{name}.json", "probes": [{"id": "p", "prompt": "hi"}]})

    def drift(action, says, *flags):
        model.says = says
        return project.cli("drift", action, "--config", name, *flags).code

    assert drift("baseline", USUAL) == 0
    return drift


@pytest.mark.parametrize("answer", [("check", USUAL), ("baseline", OTHER)])
def test_an_outage_does_not_hide_drift(project, model, standing, answer):
    drift = watch(project.setup(), model)
    project.cli("run")
    assert [drift("check", says) for says in (OTHER, None, None)] == [1, 5, 5]
    assert standing() == ("Do not ship", 1, ["drifted", "unreachable"])
    assert "The model has drifted" in read_page(project.root / "site/drift/index.html").text
    assert (drift("baseline", None), standing()[1]) == (5, 1)
    assert (drift(*answer), standing()) == (0, ("Ready to ship", 0, []))


def test_two_specs_in_one_folder_have_a_timeline_each(project, model, standing):
    first, second = watch(project, model, "a.yaml"), watch(project, model, "b.yaml")
    assert (first("check", OTHER), second("check", USUAL), second("baseline", USUAL)) == (1, 0, 0)
    assert standing() == ("The model has drifted", 1, ["drifted"])
    page = read_page(project.root / "site/drift/index.html")
    assert "(a.yaml)" in page.text and "(b.yaml)" in page.text
    assert len(project.cli("drift", "history", "--config", "a.yaml", "--json").json["checks"]) == 1


@pytest.mark.parametrize("in_git", [True, False])
def test_unnamed_specs_in_two_folders_are_two(project, model, standing, in_git):
    if in_git:
        subprocess.run(["git", "init", "-q"], cwd=project.root, check=True)
    first, second = (watch(Project(project.root / name), model) for name in "ab")
    store = ("--store", "../.oloproof")
    assert (first("check", OTHER, *store), second("check", USUAL, *store), standing()[1]) == (1, 0, 1)


def test_an_unnamed_spec_is_of_the_project_beside_it_and_no_other(project, model):
    store, other = ("--store", "../store"), Project(project.root.with_name("other"))
    project.setup().cli("run", *store)
    other.setup(project="other").cli("run", *store)
    assert watch(other, model)("check", OTHER, *store) == 1
    projects = project.cli("status", "--json", *store).json["projects"]
    assert {each["project"]: each["exit_code"] for each in projects} == {"other": 1, "test": 0}
