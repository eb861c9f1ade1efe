"""Which projects a pull request runs."""

import json

import pytest

from pull_requests.repositories import Repo
from support.project import ECHO, cases

CHURN, FRAUD = "models/churn", "models/fraud"


@pytest.fixture
def fraud(repo):
    repo.write(".gitignore", ".oloproof/\n__pycache__/\n/fetched.txt\n")
    Repo(repo.root / CHURN).setup(project="churn").write("words.txt", "a")
    return Repo(repo.root / FRAUD).setup(project="fraud")


def gate(repo, *folders, code=0):
    repo.commit()
    for folder in folders:
        outcome = Repo(repo.root / folder).cli("ci", "gate")
        assert outcome.code == code, outcome.out + outcome.err
    assert repo.cli("store", "merge", *folders, "--without-content").code == 0


def select(repo):
    outputs = repo.root.parent / "outputs"
    outputs.write_text("")
    outcome = repo.cli("ci", "select", "--base", "main", env={"GITHUB_OUTPUT": str(outputs)})
    assert outcome.code == 0, outcome.err
    return dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def chosen(repo):
    return [each["folder"] for each in json.loads(select(repo)["projects"])]


def chosen_after(repo, name):
    """A change to that file, on a branch."""
    repo.git("switch", "--force-create", "change", "main")
    path = repo.root / name
    repo.write(name, (path.read_text() if path.exists() else "") + "\n# changed\n")
    return chosen(repo.commit())


def test_a_project_runs_for_its_own_files_and_for_whatever_is_shared(repo, fraud):
    repo.write("docs/prompt.md", "Be brief."), repo.write("docs/tone.md", "Be kind.")
    reads = "open('../../docs/prompt' + '.md')\nimport os; os.system('cat ../../docs/tone.md')\n"
    fraud.setup(project="fraud", app=reads + ECHO, system={"ignore": ["../../web/"]})
    gate(repo, CHURN, FRAUD)
    expected = {
        f"{CHURN}/words.txt": [CHURN],
        f"{FRAUD}/README.md": [FRAUD],
        "README.md": [],
        "docs/prompt.md": [FRAUD],
        "docs/tone.md": [FRAUD],
        "web/index.js": [CHURN],
        "lib/features.py": [CHURN, FRAUD],
        "Makefile": [CHURN, FRAUD],
        ".github/actions/oloproof/action.yml": [CHURN, FRAUD],
        "models/new/oloproof.yaml": [CHURN, FRAUD, "models/new"],
    }
    assert {name: chosen_after(repo, name) for name in expected} == expected


# Spelled so that only running the code shows where it leads.
NEIGHBOUR = "'../' + 'nruhc'[::-1]"


@pytest.mark.parametrize(
    "code",
    [
        f"open({NEIGHBOUR} + '/words.txt')",
        "def later():\n    from models import churn",
        "import os; os.listdir('..')",
        "import os; os.system('cat ../churn/words.txt > /dev/null')",
        "open('link.txt')",
        "open('../../fetched.txt')",
    ],
    ids=["opened", "imported only at times", "listed", "in a child process", "through a link", "made outside git"],
)
def test_a_project_that_reaches_into_another_runs_when_that_one_changes(repo, fraud, code):
    repo.write("fetched.txt", "a")
    if "link" in code:
        (fraud.root / "link.txt").symlink_to("../churn/words.txt")
    fraud.write("app.py", f"{code}\n{ECHO}")
    gate(repo, FRAUD)
    assert chosen_after(repo, f"{CHURN}/words.txt") == [CHURN, FRAUD]


def test_a_model_that_the_set_up_makes_rests_on_what_shared_scripts_name(repo, fraud):
    repo.write("Makefile", f"weights:\n\tcp {CHURN}/words.txt {FRAUD}/weights.txt\n")
    gate(repo, FRAUD)
    assert FRAUD not in chosen_after(repo, f"{CHURN}/words.txt")
    repo.git("switch", "main")
    fraud.write(".gitignore", "weights.txt"), fraud.write("weights.txt", "a")
    fraud.write("app.py", f"open('weights.txt')\n{ECHO}")
    gate(repo, FRAUD)
    assert FRAUD in chosen_after(repo, f"{CHURN}/words.txt")


def test_a_package_that_was_installed_from_the_repository_leads_to_its_source(repo, fraud, tmp_path, monkeypatch):
    repo.write(f"{CHURN}/src/features.py", "")
    installed = Repo(tmp_path / "site-packages")
    installed.write("features.py", "")
    for name, content in {
        "METADATA": "Name: features\nVersion: 1\n",
        "RECORD": "features.py,,\n",
        "direct_url.json": {"url": repo.root.as_uri(), "dir_info": {}},
    }.items():
        installed.write(f"features-1.dist-info/{name}", content)
    monkeypatch.syspath_prepend(installed.root)
    fraud.write("app.py", f"import sys; sys.path.append({str(installed.root)!r})\nimport features\n{ECHO}")
    gate(repo, FRAUD)
    assert chosen_after(repo, f"{CHURN}/src/features.py") == [CHURN, FRAUD]


def test_a_project_inside_another_runs_for_both_and_the_outer_one_for_itself(repo):
    repo.setup().write(".gitignore", ".oloproof/\n")
    Repo(repo.root / "inner").setup(project="inner")
    gate(repo, ".", "inner")
    assert [chosen_after(repo, name) for name in ("inner/app.py", "app.py")] == [["inner"], [".", "inner"]]


def test_evidence_that_is_missing_failed_or_of_other_files_is_not_kept(repo, fraud):
    assert chosen(repo.commit()) == [CHURN, FRAUD]
    gate(repo, CHURN, FRAUD)
    assert chosen(repo) == []
    fraud.write("suite.jsonl", cases(10, 40))
    assert chosen(repo.commit()) == [FRAUD], "main has moved, and is not gated yet"
    gate(repo, FRAUD, code=1)
    assert chosen(repo) == [FRAUD]
    repo.git("checkout", "--orphan", "rewritten")
    repo.commit().git("branch", "--move", "--force", "main")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    assert chosen(repo) == [CHURN, FRAUD]


def test_the_comment_names_a_removed_project_and_a_plan_that_is_missing(repo, fraud, tmp_path):
    repo.commit().git("switch", "--create", "change")
    fraud.write(".oloproof-skip", "")
    outputs = select(repo)
    comment = ["ci", "comment", outputs["selection"], tmp_path]
    missing = repo.cli(*comment)
    assert (missing.code, "could not plan" in missing.out) == (5, True)
    (tmp_path / f"{json.loads(outputs['projects'])[0]['key']}.md").write_text("### Oloproof plan: fine\n")
    assert f"| `{FRAUD}` | Weakens the gate" in repo.cli(*comment).out
    assert [repo.cli(*comment, *flags).code for flags in ([], ["--fail-on-weakening"])] == [0, 4]
