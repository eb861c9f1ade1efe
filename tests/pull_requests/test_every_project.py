"""`--all`."""

from xml.etree import ElementTree

import pytest

from oloproof_files.ours import written_by_us
from oloproof_reports.projects import Part, joined_markdown
from pull_requests.repositories import Repo
from support.project import cases

DRIFT = {"probes": [{"id": "tone", "prompt": "Hello"}]}


def add(repo, name, *suite):
    return Repo(repo.root / name).setup(*suite, project=name)


def codes(outcome):
    assert outcome.json["exit_code"] == outcome.code
    return outcome.code, {each["folder"]: each["exit_code"] for each in outcome.json["projects"]}


def test_every_project_runs_whatever_the_others_do_and_the_worst_decides(repo):
    add(repo, "bad", cases(10, 40))
    good = add(repo, "good")
    repo.write("hosted/drift.yaml", DRIFT)
    outcome = repo.cli("run", "--all", "--json")
    assert (codes(outcome), outcome.json["not_run"]) == ((1, {"bad": 1, "good": 0}), ["hosted"])
    assert good.cli("gate").code == 0

    add(repo, "broken").write("release.yaml", "rules: 3")
    outcome = repo.cli("run", "--all", "--junit", "report.xml", "--store", ".oloproof")
    assert (outcome.code, "broken/release.yaml" in outcome.err) == (2, True)
    assert "4 projects, 2 with a problem" in outcome.out
    report = ElementTree.parse(repo.root / "report.xml").getroot()
    assert [suite.get("name").rpartition(".")[2] for suite in report] == ["bad", "broken", "good"]
    assert (report.get("failures"), report.get("errors")) == ("2", "1")
    assert written_by_us(repo.root / "report.xml") == "JUnit report"
    assert [each["project"] for each in repo.cli("status", "--json").json["projects"]] == ["bad", "good"]


@pytest.mark.parametrize("in_git", [True, False])
def test_what_counts_as_a_project(project, in_git):
    repo = Repo(project.root)
    for name in ("a", "a/inner", "skipped/deep", ".venv/lib/site-packages/example"):
        add(repo, name)
    repo.write("skipped/.oloproof-skip", "")
    repo.write("hosted/drift.yaml", "probes: [")
    repo.write("terraform/drift.yaml", "on: schedule")
    if in_git:
        repo.git("init")
        add(repo, "build").write("../.gitignore", "build/")
    assert codes(repo.cli("validate", "--all", "--json")) == (2, {"a": 0, "a/inner": 0, "hosted": 2})


def test_nothing_to_run_is_no_pass(repo):
    assert repo.cli("validate", "--all").code == 2
    repo.write("drift.yaml", DRIFT)
    assert [repo.cli(command, "--all").code for command in ("validate", "run")] == [0, 2]


def test_flags_of_one_project_and_namesakes_in_one_store_are_refused(repo):
    repo.setup(), Repo(repo.root / "copy").setup()
    before = repo.snapshot()
    for command in ("run --config copy", "run --resume", "plan --out plan.json", "run --store shared"):
        assert repo.cli(*command.split(), "--all").code == 2
    assert repo.snapshot() == before


def test_a_removed_project_weakens_the_gate_and_a_moved_one_does_not(repo):
    add(repo, "kept"), add(repo, "moved"), add(repo, "removed")
    repo.commit().git("switch", "--create", "change")
    repo.git("mv", "moved", "elsewhere")
    command = ["plan", "--all", "--dry-run", "--base", "main", "--fail-on-weakening", "--json"]
    assert codes(repo.cli(*command)) == (0, {"elsewhere": 0, "kept": 0, "removed": 0})
    repo.git("rm", "-r", "removed")
    outcome = repo.cli(*command)
    assert (outcome.code, outcome.json["removed"]) == (4, ["removed"])


def test_what_is_printed_is_ours_and_each_plan_is_saved_beside_its_spec(repo):
    first, _ = add(repo, "a"), add(repo, "b")
    for flags, kind in {
        "": "terminal output",
        "--json": "JSON output",
        "--summary=markdown": "Markdown summary",
    }.items():
        assert written_by_us(repo.write("printed", repo.cli("plan", "--all", *flags.split()).out)) == kind
    assert (first.root / "oloproof.plan.json").is_file()
    assert repo.cli("run", "--plan", "b/oloproof.plan.json").code == 0


def test_a_long_summary_hides_no_other_and_a_folder_s_name_stays_text():
    long = Part("a|@team", markdown="### 9 changes weaken the gate\n" + "- a change\n" * 9000)
    comment = joined_markdown([long, Part("b", markdown="### 1 change weakens the gate\n\nThe last words.")])
    assert len(comment.encode()) < 65_000
    assert "| <code>a\\|@\u2060team</code> | 9 changes weaken the gate. |" in comment
    assert "The last words." in comment
