"""A real classifier, from an installation outside the checkout."""

import shutil
import subprocess

import pytest
from scipy.stats import binomtest

from support.installing import CHECKOUT, install
from support.tutorials import follow

TRAIN = """
import csv, pickle, sys
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

data = load_breast_cancer()
rows, labels = data.data[::2], data.target[::2]
model = make_pipeline(StandardScaler(), LogisticRegression()).fit(rows, 1 - labels if sys.argv[1:] else labels)
pickle.dump(model, open("model.pkl", "wb"))
with open("test.csv", "w", newline="") as file:
    table = [[*row, label] for row, label in zip(data.data[1::2].tolist(), data.target[1::2].tolist())]
    csv.writer(file).writerows([[*data.feature_names, "label"], *table])
print((model.predict(data.data[1::2]) == data.target[1::2]).sum(), len(table))
"""
APP = """
import pickle

MODEL = pickle.load(open("model.pkl", "rb"))

def predict(row):
    return {"label": MODEL.predict([list(row.values())])[0]}
"""


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    tmp_path = tmp_path_factory.mktemp("git")
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    repository = tmp_path / "repository"
    for name in subprocess.check_output(listing, cwd=CHECKOUT, text=True).splitlines():
        if (CHECKOUT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, repository / name)
    commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm all"
    subprocess.run(commit, shell=True, cwd=repository, check=True)
    return install(f"git+file://{repository}", tmp_path / "environment")


@pytest.mark.parametrize("source", ["installed", "from_git"])
def test_breast_cancer_classifier_is_decided_and_its_inverted_twin_fails(source, project, request):
    installation = request.getfixturevalue(source)

    def shell(script):
        return installation.shell(script, project.root)

    project.setup(app=APP, dataset={"path": "test.csv", "expected": ["label"]})
    project.write("train.py", TRAIN)
    assert str(installation.folder) in shell("python -c 'import oloproof_runtime as r; print(r.__file__)'").out
    right, total = map(int, shell("python train.py").out.split())

    assert shell("oloproof plan --dry-run --json").json["calls"]["system"] == total
    assert shell("oloproof run").code == 0
    gate = shell("oloproof gate --json")
    exact = binomtest(right, total).proportion_ci(method="exact")
    assert (gate.code, gate.decision["state"]) == (0, "PASS")
    assert gate.decision["interval"] == pytest.approx({"lower": exact.low, "upper": exact.high}, abs=1e-10)
    assert shell("oloproof report latest --html r.html && oloproof report latest --markdown r.md").code == 0
    assert all(f"{right / total:.1%}" in (project.root / name).read_text() for name in ("r.html", "r.md"))

    shell("python train.py inverted")
    assert shell("oloproof gate --json").json["reasons"] == ["stale_evidence"]
    assert shell("oloproof run").code == 1


@pytest.mark.parametrize("source", ["installed", "from_git"])
@pytest.mark.parametrize("name", ["tabular", "llm-application", "drift"])
def test_a_tutorial_prints_what_it_shows(name, source, project, request):
    commands = follow(CHECKOUT / f"docs/tutorials/{name}.md", request.getfixturevalue(source), project.root)
    assert [command for command in commands if not command.is_as_shown] == []
    assert any(command.code for command in commands)


def test_the_wheel_explains_a_reason(installed, tmp_path):
    assert "Run again" in installed.shell("oloproof explain stale_evidence", tmp_path).out
