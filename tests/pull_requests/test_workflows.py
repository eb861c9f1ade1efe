"""The generated workflows, linted and then run against a local bare repository."""

import json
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
def github(repo, tmp_path, serve, monkeypatch):
    for name in ("gh", "jq", "curl"):
        tool(name)
    git(tmp_path, "init", "--bare", "origin.git")
    repo.git("remote", "add", "origin", tmp_path / "origin.git")
    github = GitHub(tmp_path / "origin.git", tmp_path)
    github.comments.append({"id": 0, "user": {"login": "someone"}, "body": "<!-- oloproof-plan --> is not theirs"})
    monkeypatch.setattr(Request, "do_GET", lambda request: request.server.answer(request), raising=False)
    monkeypatch.setattr(Request, "do_PATCH", Request.do_POST, raising=False)
    github.api_url = serve(github.answer).url
    return github


def failures(run):
    return [job for job, result in run.results.items() if result != "success"]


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
    flags = ["--include-content", "--pages", "--fail-on-weakening", "--env", "MINE"]
    add_workflows(project, *{"everything": flags, "drift alone": ["--no-pages"]}.get(shape, []))
    lint = [tool("actionlint"), "-shellcheck", tool("shellcheck")]
    for command in (lint, [tool("shellcheck"), ".github/actions/oloproof/history.sh"]):
        done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    workflows = [YAML(typ="safe").load(path) for path in (repo.root / ".github/workflows").iterdir()]
    assert [workflow["permissions"] for workflow in workflows] == [{}] * 4
    for job in (job for workflow in workflows for job in workflow["jobs"].values()):
        calls_the_model = "ci gate" in str(job) or "drift check" in str(job)
        assert job["permissions"] == {"contents": "read"} or not calls_the_model


def test_the_loop_from_pull_request_to_site(repo, github, tmp_path):
    suite = [case | {"input": case["input"] | {"remark": PRIVATE}} for case in cases(60, 40)]
    add_workflows(repo.setup(suite))
    push(repo)
    blocked = github.trigger("oloproof-main.yml")
    assert failures(blocked) == ["run (.)"], blocked.log
    assert f"python -m pip install {SOURCE}" in blocked.log
    assert kept_runs(github)[0].encode() in readable(github.site)

    repo.git("switch", "--create", "easier")
    repo.edit("release.yaml", "rules.0.min", 0.7)
    push(repo)
    first = github.trigger("oloproof-pull-request.yml", "easier", **PULL_REQUEST)
    assert failures(first) == ["run (.)", "gate"], first.log
    assert "cases.removed" not in github.comments[1]["body"]
    repo.write("suite.jsonl", suite[:60])
    push(repo)
    second = github.trigger("oloproof-pull-request.yml", "easier", **PULL_REQUEST)
    assert second.results == dict.fromkeys(["select", "diff (.)", "run (.)", "plan", "gate"], "success"), second.log
    assert len(github.comments) == 2
    for text in (second.summary, github.comments[1]["body"]):
        assert "`rules.accurate.min`: lowered from 0.8 to 0.7" in text
        assert "`cases.removed`: 40 cases of 100 removed: c60, c61" in text

    repo.git("push", "origin", "easier:main")
    assert set(github.trigger("oloproof-main.yml").results.values()) == {"success"}
    assert len(kept_runs(github)) == 2
    assert all(run.encode() in (github.site / "index.html").read_bytes() for run in kept_runs(github))
    git(tmp_path, "clone", "--branch", "oloproof-evidence", github.origin, "evidence")
    assert PRIVATE.encode() not in readable(tmp_path / "evidence") + readable(github.site)


def test_a_fork_gets_a_step_summary_and_comparison_rules_are_decided(repo, github):
    project = Repo(repo.root / "evals")
    no_worse = {"id": "no-worse", "metric": "correct", "kind": "non_inferiority", "margin": 0.02}
    add_workflows(project.setup(cases(100), rules=[{"id": "accurate", "metric": "correct", "min": 0.5}, no_worse]))
    push(repo)
    github.trigger("oloproof-main.yml")
    repo.git("switch", "--create", "worse")
    project.write("app.py", "def predict(case):\n    return {'label': 'a' if case['n'] % 5 else 'b'}\n")
    push(repo)
    run = github.trigger("oloproof-pull-request.yml", "worse", **{"github.event.pull_request.number": 7})
    assert failures(run) == ["run (evals)", "gate"], run.log
    assert "app.py changed" in run.summary
    assert "-20.0 points" in run.summary
    assert len(github.comments) == 1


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


def test_the_scheduled_check_starts_with_a_drift_spec_and_updates_the_site_each_time(repo, github, serve):
    add_workflows(repo.setup())
    push(repo)
    idle = github.trigger("oloproof-drift.yml")
    assert idle.results == {"select": "success"}
    assert "Nothing was checked" in idle.log

    answer = {"content": "Good morning to you"}
    server = serve(lambda request: request.reply({"model": "m", "choices": [{"message": answer}]}))
    repo.write("drift.yaml", DRIFT)
    assert repo.cli("drift", "baseline", env={"LLM_API_URL": server.url, "LLM_MODEL": "m"}).code == 0
    push(repo)
    answer["content"] = "Something else entirely"
    github.settings = {"vars.LLM_API_URL": server.url, "secrets.LLM_MODEL": "m", "secrets.LLM_API_KEY": "a-key-of-ours"}
    run = github.trigger("oloproof-drift.yml")
    assert failures(run) == ["check (.)"], run.log
    assert server.seen[-1]["headers"]["Authorization"] == "Bearer a-key-of-ours"
    assert b"drifted" in readable(github.site).lower()

    again = github.trigger("oloproof-drift.yml")
    assert "with a memory of 1 check" in again.summary, again.log
    assert [issue["state"] for issue in github.issues] == ["open"]
    (project,) = json.loads((github.site / "status.json").read_text())["projects"]
    assert len(project["drift"]) == 2, "the second check, from the same commit, did not reach the site"
    answer["content"] = "Good morning to you"
    assert failures(github.trigger("oloproof-drift.yml")) == []
    assert [issue["state"] for issue in github.issues] == ["closed"]


def test_two_projects_share_one_comment_and_one_site_and_only_the_touched_one_runs(repo, github):
    churn = Repo(repo.root / "models/churn").setup(project="churn")
    fraud = Repo(repo.root / "models/it's $(fraud)").setup(project="fraud")
    churn.write("requirements.txt", "")
    add_workflows(repo)
    push(repo)
    main = github.trigger("oloproof-main.yml")
    assert failures(main) == [], main.log
    assert main.log.count("--requirement requirements.txt in /models/churn/") == main.log.count("--requirement") == 1
    status = json.loads((github.site / "status.json").read_text())
    assert [(each["project"], each["ok"]) for each in status["projects"]] == [("churn", True), ("fraud", True)]

    repo.git("switch", "--create", "change")
    repo.write("README.md", "Two models.")
    push(repo)
    idle = github.trigger("oloproof-pull-request.yml", "change", **PULL_REQUEST)
    assert idle.results == dict.fromkeys(["select", "plan", "gate"], "success"), idle.log

    fraud.edit("release.yaml", "rules.0.min", 0.7)
    fraud.write("suite.jsonl", cases(20, 30))
    push(repo)
    run = github.trigger("oloproof-pull-request.yml", "change", **PULL_REQUEST)
    assert failures(run) == ["run (models/it's $(fraud))", "gate"], run.log
    assert not any("churn" in job for job in run.results)
    (_, comment) = github.comments
    assert (
        f"| `models/churn` | Not touched, so it keeps the evidence of {repo.git('rev-parse', 'main')[:12]}"
        in comment["body"]
    )
    assert "lowered from 0.8 to 0.7" in comment["body"]
    assert "It runs: `models/it's $(fraud)/release.yaml`" in comment["body"]


def test_the_required_checks_fail_when_no_project_could_be_chosen(repo, github):
    add_workflows(repo.setup())
    push(repo)
    repo.git("switch", "--create", "gone")
    repo.git("rm", "oloproof.yaml")
    push(repo)
    run = github.trigger("oloproof-pull-request.yml", "gone", **PULL_REQUEST)
    assert run.results == dict.fromkeys(["select", "plan", "gate"], "failure"), run.log
    assert "could not plan" in github.comments[1]["body"]


def test_a_private_repository_gets_pages_only_on_request(repo, github):
    github.is_private = True
    add_workflows(repo.setup())
    push(repo)
    run = github.trigger("oloproof-main.yml")
    assert run.results == dict.fromkeys(["select", "run (.)", "keep", "attach"], "success"), run.log
    assert (run.artifacts["oloproof-site"] / "index.html").is_file()
    assert github.uploads == []

    add_workflows(repo, "--pages")
    push(repo)
    github.deployment_status = "deployment_failed"
    run = github.trigger("oloproof-main.yml")
    assert (failures(run), len(github.deployments)) == (["site"], 1), run.log
