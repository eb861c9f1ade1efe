"""Outputs are scored as they were given, and what is private is published nowhere."""

import json

import pytest

from support.project import cases

KEY = "sk-live-0123456789abcdef"
LEAKY = """
import os

def predict(case):
    if case["n"] == 49 and os.environ.get("STOP"):
        os.kill(os.getppid(), 9)
    return "Use " + os.environ["MODEL_API_KEY"] if case["n"] < 3 else "No."
"""
NO_KEY = {"type": "regex", "criterion": "no_key", "pattern": "sk-live-", "pass_if": "no_match"}
NEVER = [{"id": "never", "metric": "no_key", "kind": "observed_count", "max_failures": 0}]


def test_a_rule_sees_a_leaked_key_and_nothing_else_does(project, serve, monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", KEY)
    judge = serve(lambda request: request.reply({"choices": [{"message": {"content": "pass"}}]}))
    judged = {"type": "rubric_judge", "criterion": "j", "rubric_text": "Kind.", "base_url": judge.url, "model": "m"}
    project.setup(app=LEAKY, rules=NEVER, evaluators=[NO_KEY, judged])
    project.spawn("run", env={"STOP": "1"}).communicate()
    assert project.snapshot(".oloproof/pending") and KEY.encode() not in project.contents()
    for flags in (["--resume"], ["--reuse", "latest"], []):
        run = project.cli("run", "--json", *flags)
        assert (run.code, run.decision["failures"]) == (1, 3) and KEY not in run.out + run.err
    project.cli("site", "--out", "site", "--include-content")
    assert judge.seen and KEY not in json.dumps(judge.seen) and KEY.encode() not in project.contents()


def test_an_ordinary_variable_changes_no_verdict(project):
    suite = [{"input": {"n": n, "say": "needs_approval"}, "expected": {"label": "needs_approval"}} for n in range(50)]
    plain, other = (project.setup(suite).cli("run", "--json", env=e) for e in ({}, {"PARTITION_KEY": "needs_approval"}))
    assert plain.code == 0 and plain.json["decisions"] == other.json["decisions"]


@pytest.fixture
def sensitive(project):
    suite = [
        case | {"id": f"hush{n}@example.com", "metadata": {"town": "hushtown" if n < 2 else "city"}}
        for n, case in enumerate(cases(55, 5))
    ]
    for n, case in enumerate(suite):
        case["expected"] = {"label": "hushclass" if n == 0 else "ab"[n % 9 == 0]}
    project.write("models/hushfile.dat", "a")
    app = "open('models/hushfile.dat').read()\n"
    app += "def predict(case, config):\n    return {'label': 1 / (case['n'] - 7) and 'a'}\n"
    evaluators = [
        {"type": "exact_match", "criterion": "correct", "field": "label"},
        {"type": "contains", "criterion": "quiet", "value": "hushvalue", "pass_if": "no_match"},
    ]
    return project.setup(suite, app, evaluators=evaluators, slices=["metadata.town"], min_slice_support=1)


def test_nothing_private_is_in_a_page_a_summary_or_a_copy_without_content(sensitive):
    token = ("--set", "system.config.greeting=hushtoken")
    sensitive.write("train.jsonl", [{"n": 3, "say": "a"}])
    sensitive.cli("leakage", "check", "--training", "train.jsonl", "--record")
    sensitive.cli("run", *token)
    sensitive.write("app.py", (sensitive.root / "app.py").read_text().replace("'a'}", "'ab'[case['n'] % 2]}"))
    commands = [["run", *token], ["compare", "latest", "latest~1"], ["gate", *token], ["gate"], ["status"]]
    for number, command in enumerate(commands):
        junit = [] if command == ["status"] else ["--junit", f"public/{number}.xml"]
        sensitive.write(f"public/{number}.md", sensitive.cli(*command, "--summary", "markdown", *junit).out)
        sensitive.write("models/hushfile.dat", "ab"[number > 0])
    assert sensitive.cli("site", "--out", "public/site").code == 0
    assert sensitive.cli("report", "--html", "public/run.html").code == 0
    assert sensitive.cli("store", "merge", ".oloproof", "--store", "public/store", "--without-content").code == 0
    published = sensitive.contents("public")
    assert b"row-8" in published and b"hush" not in published, published[published.find(b"hush") - 200 :][:300]


def test_inspect_takes_a_position(sensitive):
    sensitive.cli("run")
    assert "hush7@example.com" in sensitive.cli("inspect", "--case", "row-8").out


def test_a_prompt_is_content(project, serve):
    server = serve(lambda request: request.reply({"choices": [{"message": {"content": "a"}}]}))
    chat = {"base_url": server.url, "model": "m", "prompt": "hushprompt {n}", "system_prompt": "hushsystem"}
    project.setup(system={"chat": chat}).cli("run")
    project.cli("site", "--out", "public/site")
    project.cli("store", "merge", ".oloproof", "--store", "public/store", "--without-content")
    assert b"hush" not in project.contents("public") and b"hush" in project.contents(".oloproof")


def test_an_addresss_query_and_password_are_private(project, serve):
    project.setup(
        system={"http": {"url": serve(lambda request: request.reply({"label": "a"})).url + "/?code=hushcode"}}
    )
    project.cli("run")
    project.cli("site", "--out", "public/site")
    project.cli("store", "merge", ".oloproof", "--store", "public/store", "--without-content")
    project.setup(app="import os\npredict = int(os.environ['DATABASE'])\n")
    project.cli("run", "--junit", "public/junit.xml", env={"DATABASE": "postgres://me:hushpassword@db/prod"})
    assert b"postgres" in project.contents("public") and b"hush" not in project.contents("public")
