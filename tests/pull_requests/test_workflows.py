"""The generated workflows, linted and then run against a local bare repository."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import zstandard
from ruamel.yaml import YAML

from pull_requests.repositories import Repo, git
from pull_requests.runner import REPOSITORY, GitHub, tool
from support.project import cases
from support.server import Request

SOURCE = "git+https://example.invalid/oloproof@v1"
PRIVATE = "a-private-remark"
PULL_REQUEST = {"github.event.pull_request.number": 7, "github.event.pull_request.head.repo.full_name": REPOSITORY}
DRIFT = {"probes": [{"id": "tone", "prompt": "Hello"}]}


def add_workflows(project, *flags):
    outcome = project.cli("init", "--ci", "github", "--install-from", SOURCE, *flags)
    assert outcome.code == 0, outcome.err


@pytest.fixture
def github(repo, tmp_path):
    git(tmp_path, "init", "--bare", "origin.git")
    repo.git("remote", "add", "origin", tmp_path / "origin.git")
    return GitHub(tmp_path / "origin.git", tmp_path)


@pytest.fixture
def comments(github, serve, monkeypatch):
    """The pull request's comments, one to a page."""
    posted = [{"id": 0, "user": {"login": "someone"}, "body": "<!-- oloproof-plan --> is not theirs to take"}]

    def list_comments(request):
        page = int(request.path.partition("&page=")[2] or 0)
        link = f'<{github.api_url}/next?per_page=1&page={page + 1}>; rel="next"'
        headers = {"Content-Type": "application/json", **({"Link": link} if page + 1 < len(posted) else {})}
        request.reply(posted[page : page + 1], headers=headers)

    def write(request):
        if request.command == "POST":
            assert request.path == f"/repos/{REPOSITORY}/issues/7/comments"
            posted.append({"id": len(posted), "user": {"login": "github-actions[bot]"}, **request.body})
        else:
            posted[int(request.path.removeprefix(f"/repos/{REPOSITORY}/issues/comments/"))].update(request.body)
        request.reply({})

    monkeypatch.setattr(Request, "do_GET", list_comments, raising=False)
    monkeypatch.setattr(Request, "do_PATCH", Request.do_POST, raising=False)
    github.api_url = serve(write).url
    return posted


@pytest.fixture
def issues(github, serve, monkeypatch):
    opened = []

    def list_open(request):
        request.reply(
            [each for each in opened if each["state"] == "open"], headers={"Content-Type": "application/json"}
        )

    def write(request):
        if request.command == "POST":
            opened.append(
                {"number": len(opened), "state": "open", "user": {"login": "github-actions[bot]"}, **request.body}
            )
        else:
            opened[int(request.path.removeprefix(f"/repos/{REPOSITORY}/issues/"))].update(request.body)
        request.reply({})

    monkeypatch.setattr(Request, "do_GET", list_open, raising=False)
    monkeypatch.setattr(Request, "do_PATCH", Request.do_POST, raising=False)
    github.api_url = serve(write).url
    return opened


def push(repo):
    repo.commit().git("push", "origin", "HEAD")


def kept_runs(github):
    names = git(github.origin, "ls-tree", "-r", "--name-only", "oloproof-evidence", "records/runs").split()
    return [name.rpartition("/")[2][:12] for name in names]


def readable(folder):
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    return b"".join(zstandard.decompress(data) if data.startswith(b"\x28\xb5\x2f\xfd") else data for data in files)


@pytest.mark.parametrize("shape", ["plain", "everything", "drift alone"])
def test_actionlint_and_shellcheck_pass(repo, shape):
    project = Repo(repo.root / "it's here") if shape == "everything" else repo
    if shape != "plain":
        project.write("drift.yaml", DRIFT)
    if shape == "everything":
        project.setup(system={"http": {"url": "${MODEL_URL}", "headers": {"Authorization": "${MODEL_TOKEN}"}}})
        rule = {"id": "recipe", "criterion": "correct", "min": 0.8}
        project.write("seeds.yaml", {"seeds": {"recipe": "r", "checkpoints": {"a": {"version": "a"}}, "rule": rule}})
        for name, text in {".gitattributes": "*.bin filter=lfs", ".gitmodules": "", "requirements.txt": ""}.items():
            repo.write(name, text)
    add_workflows(project, *["--include-content"] * (shape == "everything"))
    lint = [tool("actionlint"), "-shellcheck", tool("shellcheck")]
    for command in (lint, [tool("shellcheck"), ".github/actions/oloproof/history.sh"]):
        done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    workflows = [YAML(typ="safe").load(path) for path in (repo.root / ".github/workflows").iterdir()]
    assert [workflow["permissions"] for workflow in workflows] == [{}] * 4
    for job in (job for workflow in workflows for job in workflow["jobs"].values()):
        calls_the_model = "oloproof run" in str(job) or "drift check" in str(job)
        assert job["permissions"] == {"contents": "read"} or not calls_the_model


def test_the_loop_from_pull_request_to_site(repo, github, comments, tmp_path):
    suite = [case | {"input": case["input"] | {"remark": PRIVATE}} for case in cases(60, 40)]
    add_workflows(repo.setup(suite))
    push(repo)
    blocked = github.trigger("oloproof-main.yml")
    assert blocked.results == {"gate": "failure", "keep": "success", "site": "success"}, blocked.log
    assert f"python -m pip install {SOURCE}" in blocked.log
    assert kept_runs(github)[0].encode() in readable(github.site)

    repo.git("switch", "--create", "easier")
    repo.edit("release.yaml", "rules.0.min", 0.7)
    push(repo)
    first = github.trigger("oloproof-pull-request.yml", "easier", **PULL_REQUEST)
    assert first.results == {"plan": "success", "gate": "failure"}, first.log
    assert "cases.removed" not in comments[1]["body"]
    repo.write("suite.jsonl", suite[:60])
    push(repo)
    second = github.trigger("oloproof-pull-request.yml", "easier", **PULL_REQUEST)
    assert second.results == {"plan": "success", "gate": "success"}, second.log
    assert len(comments) == 2
    for text in (second.summary, comments[1]["body"]):
        assert "`rules.accurate.min`: lowered from 0.8 to 0.7" in text
        assert "`cases.removed`: 40 cases of 100 removed: c60, c61" in text

    repo.git("push", "origin", "easier:main")
    assert set(github.trigger("oloproof-main.yml").results.values()) == {"success"}
    assert len(kept_runs(github)) == 2
    assert all(run.encode() in (github.site / "index.html").read_bytes() for run in kept_runs(github))
    git(tmp_path, "clone", "--branch", "oloproof-evidence", github.origin, "evidence")
    assert PRIVATE.encode() not in readable(tmp_path / "evidence") + readable(github.site)


def test_a_fork_gets_a_step_summary_and_comparison_rules_are_decided(repo, github, comments):
    project = Repo(repo.root / "evals")
    no_worse = {"id": "no-worse", "metric": "correct", "kind": "non_inferiority", "margin": 0.02}
    add_workflows(project.setup(cases(100), rules=[{"id": "accurate", "metric": "correct", "min": 0.5}, no_worse]))
    push(repo)
    github.trigger("oloproof-main.yml")
    repo.git("switch", "--create", "worse")
    project.write("app.py", "def predict(case):\n    return {'label': 'a' if case['n'] % 5 else 'b'}\n")
    push(repo)
    run = github.trigger("oloproof-pull-request.yml", "worse", **{"github.event.pull_request.number": 7})
    assert run.results == {"plan": "success", "gate": "failure"}, run.log
    assert "app.py changed" in run.summary
    assert "-20.0 points" in run.summary
    assert len(comments) == 1


def test_a_job_that_loses_the_race_to_push_tries_again(repo, github):
    add_workflows(repo.setup(cases(50, metadata={"remark": PRIVATE})), "--include-content")
    push(repo)
    # Holds each push until both jobs have built on the same tip.
    hook = github.origin / "hooks/pre-receive"
    hook.write_text(
        '#!/bin/sh\necho >> pushes\nfor _ in $(seq 600); do [ "$(wc -l < pushes)" -ge 2 ] && break; sleep 0.1; done\n'
    )
    hook.chmod(0o755)
    with ThreadPoolExecutor() as jobs:
        runs = list(jobs.map(github.trigger, ["oloproof-main.yml"] * 2))
    assert [run.results["keep"] for run in runs] == ["success"] * 2, runs[0].log + runs[1].log
    assert (github.origin / "pushes").read_text() == "\n" * 3
    assert len(kept_runs(github)) == 2
    git(github.scratch, "clone", "--branch", "oloproof-evidence", github.origin, "evidence")
    assert PRIVATE.encode() in readable(github.scratch / "evidence")


def test_the_scheduled_check_starts_when_there_is_a_drift_spec(repo, github, serve, issues):
    add_workflows(repo.setup())
    push(repo)
    idle = github.trigger("oloproof-drift.yml")
    assert idle.results == {"check": "success", "publish": "skipped", "issue": "skipped"}
    assert "Nothing was checked" in idle.log

    answer = {"content": "Good morning to you"}
    server = serve(lambda request: request.reply({"model": "m", "choices": [{"message": answer}]}))
    repo.write("drift.yaml", DRIFT)
    assert repo.cli("drift", "baseline", env={"LLM_API_URL": server.url, "LLM_MODEL": "m"}).code == 0
    push(repo)
    answer["content"] = "Something else entirely"
    github.settings = {"vars.LLM_API_URL": server.url, "secrets.LLM_MODEL": "m", "secrets.LLM_API_KEY": "a-key-of-ours"}
    run = github.trigger("oloproof-drift.yml")
    assert run.results == {"check": "failure", "keep": "success", "site": "success", "issue": "success"}, run.log
    assert server.seen[-1]["headers"]["Authorization"] == "Bearer a-key-of-ours"
    assert b"drifted" in readable(github.site).lower()

    shutil.rmtree(repo.root / ".github")
    add_workflows(repo)
    push(repo)
    again = github.trigger("oloproof-drift.yml")
    assert "with a memory of 1 check" in again.summary, again.log
    assert [issue["state"] for issue in issues] == ["open"]
    answer["content"] = "Good morning to you"
    assert github.trigger("oloproof-drift.yml").results["check"] == "success"
    assert [issue["state"] for issue in issues] == ["closed"]
