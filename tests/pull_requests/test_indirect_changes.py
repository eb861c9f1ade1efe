"""Changes that reach the gate by way of other files, and keys that relax it."""

import pytest

from support.project import ECHO, cases

PYTHON = {"type": "python", "criterion": "correct", "callable": "app:score"}
MODEL = "import json\nwith open('weights.json') as f:\n    WEIGHTS = json.load(f)\n" + ECHO


def weakenings(repo):
    return [path for path, effect in repo.effects().items() if effect == "weakens"]


def test_copies_among_new_cases_weaken(repo):
    repo.setup().commit()
    repo.write("suite.jsonl", cases(50) + [cases(51)[50] | {"id": f"new{n}"} for n in range(300)])
    changes = repo.changes()
    assert (changes["cases.added"]["ids"], len(changes["cases.repeated"]["ids"])) == (["new0"], 299)
    assert changes["cases.repeated"]["effect"] == "weakens"


@pytest.mark.parametrize(
    ("code", "file"),
    [
        ("from pkg.helper import X", "src/pkg/helper.py"),
        ("import sys\nsys.path.insert(0, 'tools/lib')\nfrom helper import X", "tools/lib/helper.py"),
        ("from helper import X", "libs/python/helper.py"),
        ("import importlib\nX = importlib.import_module('helper').X", "src/helper.py"),
        ("with open('words.txt') as f:\n    X = f.read()", "words.txt"),
        ("X = set()\nfor line in open('data/words.txt'):\n    X.add(line)", "data/words.txt"),
        ("from pathlib import Path\nD = Path(__file__).parent / 'data'\nX = (D / 'a.csv').read_text()", "data/a.csv"),
        ("def X(name):\n    return open(f'answers/{name}.json')", "answers/one.json"),
        ("import os\nX = os.listdir('answers')", "answers/one"),
    ],
)
def test_what_an_evaluator_imports_or_reads_counts_and_the_model_does_not(repo, code, file):
    app = f"{MODEL}\n{code}\ndef score(case):\n    return bool(X)\n"
    repo.setup(app=app, evaluators=[PYTHON]).write(file, "X = 1\n")
    others = ["weights.json", "data/other.txt", "src/pkg/model.py"]
    for name in others:
        repo.write(name, "1")
    repo.commit().write("app.py", app.replace("case['say']", "'a'"))
    for name in others:
        repo.write(name, "2")
    assert weakenings(repo) == []
    repo.write(file, "X = 2\n")
    assert weakenings(repo) == ["evaluators.correct.callable"]


@pytest.mark.parametrize("part", ["input", "expected"])
def test_a_text_file_that_a_case_names_is_part_of_it(repo, part):
    suite = cases(50)
    suite[0][part]["document"] = "texts/a.txt"
    repo.setup(suite).write("texts/a.txt", "hard")
    assert repo.commit().cli("run").code == 0
    repo.write("texts/a.txt", "easy")
    assert repo.effects() == {"cases.files": "weakens"}
    assert any("stale" in reason for reason in repo.cli("gate", "--json").json["reasons"])


def test_text_that_only_looks_like_a_name_is_text(repo):
    suite = cases(50)
    suite[0]["input"]["texts"] = ["see notes.txt", "../outside.txt", "x" * 900 + ".txt", "app.py"]
    repo.setup(suite).write("../outside.txt", "1")
    repo.commit().write("app.py", ECHO + "X = 1\n")
    assert weakenings(repo) == []


@pytest.mark.parametrize(
    ("key", "before", "after", "effect"),
    [
        ("rules.0.severity", "block", "warn", "weakens"),
        ("rules.0.severity", "warn", "block", "tightens"),
        ("dataset.duplicates", "once", "independent", "weakens"),
        ("dataset.duplicates", "independent", "once", "tightens"),
        ("system.ignore", ["a"], ["a", "b"], "weakens"),
        ("system.ignore", ["a"], ["b"], "weakens"),
        ("system.ignore", ["a"], [], "tightens"),
        ("evaluators.0.direction", None, "higher", "neutral"),
        ("evaluators.0.direction", None, "lower", "weakens"),
        ("evaluators.0.direction", "lower", "higher", "weakens"),
    ],
)
def test_the_direction_of_a_key(repo, key, before, after, effect):
    evaluators = [PYTHON | {"score_range": [0, 1]}]
    repo.setup(app=ECHO + "def score(case):\n    return 1\n", evaluators=evaluators, dataset={"path": "suite.jsonl"})
    file = "release.yaml" if key.startswith("rules") else "oloproof.yaml"
    repo.edit(file, key, before)
    repo.commit().edit(file, key, after)
    assert list(repo.effects().values()) == [effect]


def test_a_new_rule_that_only_warns_is_neutral(repo):
    rule = {"id": "accurate", "metric": "correct", "min": 0.8}
    repo.setup(rules=[rule]).commit().setup(rules=[rule | {"id": "aim", "min": 0.9, "severity": "warn"}, rule])
    assert repo.effects() == {"rules.aim": "neutral"}


@pytest.mark.parametrize(
    "given", ["system.config.token=s3cret", "system.config.pin=73519", "system.config={a: [s3cret.bin]}"]
)
@pytest.mark.parametrize("base", [(), ("--base", "main")])
def test_a_summary_holds_no_config_from_the_command_line(repo, given, base):
    repo.setup(app=ECHO.replace("case)", "case, config)"), system={"config": {"token": "x"}}).write("s3cret.bin", "1")
    outcome = repo.commit().cli("plan", "--dry-run", "--summary", "markdown", "--set", given, *base)
    assert outcome.code == 0 and "s3cret" not in outcome.out and "73,519" not in outcome.out


def test_a_summary_quotes_no_probe(repo):
    for word in ("hush", "hush-hush"):
        probe = {"id": "a", "prompt": word, "banned": [word], "regex": word}
        repo.commit().write("drift.yaml", {"probes": [probe], "endpoint": {"extra_body": {"user": word}}})
    summary = repo.cli("plan", "--base", "main", "--summary", "markdown").out
    assert "probes.a.prompt" in summary and "hush" not in summary


GAP = {"id": "gap", "metric": "correct", "kind": "gap", "by": "input.say", "max": 0.1}


def shifting(**keys):
    transform = {"name": "t", "field": "n", "perturb": {"kind": "numeric_shift", "by": 1}, **keys}
    relation = {"type": "metamorphic_relation", "criterion": "correct", "relation": "same_label", "transform": "t"}
    return {"metamorphic": {"transforms": [transform]}, "evaluators": [relation]}


@pytest.mark.parametrize(
    ("before", "after", "path"),
    [
        ({"baseline": "abc123"}, {}, "baseline"),
        ({"baseline": "abc123"}, {"baseline": "latest"}, "baseline"),
        (
            {"baseline": {"config": {"file": "a.txt"}}},
            {"baseline": {"config": {"file": "b.txt"}}},
            "baseline.config.file",
        ),
        ({"rules": [GAP]}, {"rules": [GAP | {"max": 0.3}]}, "rules.gap.max"),
        ({"rules": [GAP]}, {"rules": [GAP | {"scope": ["input.n<9"]}]}, "rules.gap.scope"),
        (shifting(), shifting(asserted_by="Policy"), "metamorphic.transforms.t.asserted_by"),
    ],
)
def test_an_easier_opponent_gap_or_assertion_weakens(repo, before, after, path):
    repo.setup(**before).commit()
    assert weakenings(repo.setup(**after)) == [path]
