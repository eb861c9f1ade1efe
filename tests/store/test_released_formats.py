"""What a release stored opens whole in every later one. The fixtures are never regenerated, only added to."""

import shutil

import pytest

from support.installing import CHECKOUT


@pytest.fixture
def old(project):
    shutil.copytree(CHECKOUT / "tests/fixtures/format_1", project.root, dirs_exist_ok=True)
    (project.root / "store").rename(project.root / ".oloproof")
    return project


def test_it_verifies_and_nothing_in_it_is_taken_for_garbage(old):
    assert [old.cli("store", "verify", "--store", name).code for name in (".oloproof", "public-store")] == [0, 0]
    assert old.cli("store", "gc", "--json").json["objects"] == 0


def test_its_cases_are_all_there(old):
    failures = {case["id"]: case for case in old.cli("inspect", "--failures", "--json").json["cases"]}
    assert failures.keys() == {"c5", "c7"}
    assert failures["c5"]["input@polite"]["text"] == "good thing é 5, thanks"
    assert failures["c7"]["error"]["message"] == "an error to keep"


def test_its_evidence_is_still_current_and_its_labels_still_count(old):
    stored, gate = old.cli("inspect", "--json").json["verdict"], old.cli("gate", "--json")
    assert (gate.code, gate.json["leakage"]["status"]) == (0, "clean")
    assert [s["labels"] for s in gate.json["standings"]] == [s["labels"] for s in stored["standings"]] == [23, 24, 0]
    assert old.cli("run", "--reuse", "latest", "--json").json["usage"]["system"]["reused"] == 23
    assert old.cli("compare", "latest", "latest~2").code == 0


@pytest.mark.parametrize("store", [".oloproof", "public-store"])
def test_it_renders_as_a_site(old, store):
    assert old.cli("site", "--store", store, "--out", "site", "--include-content").code == 0
    assert {"runs", "comparisons", "seeds", "leakage", "drift"} <= {path.name for path in old.root.glob("site/*")}


def test_its_baseline_still_tells_the_same_model_from_another(old, serve):
    def answering(start):
        server = serve(
            lambda r: r.reply(
                {"model": "m-1", "choices": [{"message": {"content": start + r.body["messages"][-1]["content"]}}]}
            )
        )
        return old.cli("drift", "check", "--json", env={"LLM_API_URL": server.url, "LLM_MODEL": "m"}).json["outcome"]

    assert (answering("You said: "), answering("I would rather not repeat ")) == ("stable", "drifted")


def test_a_store_of_format_2_opens_whole(project):
    shutil.copytree(CHECKOUT / "tests/fixtures/format_2", project.root, dirs_exist_ok=True)
    store = ("--store", "store")
    (case,) = project.cli("inspect", "--case", "row-2", "--json", *store).json["cases"]
    assert (case["input"], case["output"]) == ({"x": 0.5, "word": "b"}, {"label": 0, "score": 0.5})
    stored = project.cli("inspect", "--json", *store).json["verdict"]["metrics"]
    assert [each["estimate"] for each in project.cli("gate", "--json", *store).json["metrics"].values()] == [
        each["estimate"] for each in stored
    ]
    assert [project.cli(*command, *store).code for command in (["store", "verify"], ["site", "--out", "site"])] == [
        0,
        0,
    ]
