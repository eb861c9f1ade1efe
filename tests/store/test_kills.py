"""SIGKILL at seeded random moments. `make faults` raises the number of kills to 200 for each command."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count

import pytest

from support.project import ECHO, cases

KILLS = int(os.environ.get("OLOPROOF_KILLS", "3"))


def killed_runs(project, *command, env=None, code=0):
    """Yields after each kill. The moments span the command's work, and skip most of its start-up."""
    started = time.monotonic()
    with project.spawn(*command, env=env) as whole:
        assert whole.wait(120) == code, whole.stderr.read()
    seconds, generator, landed = time.monotonic() - started, random.Random(0), 0
    while landed < KILLS:
        with project.spawn(*command, env=env) as process:
            with suppress(subprocess.TimeoutExpired):
                process.wait(seconds * generator.uniform(0.4, 1))
            process.kill()
        if process.returncode == -9:
            landed += 1
        else:
            assert process.returncode == code
            seconds *= 0.95
        yield


def finished(project):
    return [run["run_id"] for run in project.cli("runs", "--json").json["runs"]]


def test_a_killed_run_loses_nothing_passes_nothing_and_resumes_to_the_same_result(project):
    project.setup(cases(27_000, 3000))
    versions, known, whole = count(), [], None
    for _ in killed_runs(project, "run"):
        now = finished(project)
        assert set(known) <= set(now)
        assert project.cli("store", "verify").code == 0
        whole = whole or project.cli("inspect", now[-1], "--json").json
        gate = project.cli("gate", "--json")
        assert gate.code != 0 or (len(now) > len(known) and gate.decision["cases"]["observed"] == 30_000)
        assert project.cli("store", "gc").code == project.cli("run", "--resume").code == 0
        resumed = project.cli("inspect", "--json").json
        assert (resumed["table"], resumed["verdict"]) == (whole["table"], whole["verdict"])
        known = finished(project)
        # A new system each time, so that only the run about to be killed could pass the next gate.
        project.write("app.py", f"{ECHO}# {next(versions)}")


def test_a_killed_recording_leaves_the_old_baseline_or_the_whole_new_one(project, serve):
    answers = count()
    server = serve(lambda r: r.reply({"choices": [{"message": {"content": f"answer {next(answers)} " * 300}}]}))
    project.write("drift.yaml", {"probes": [{"id": f"p{n}", "prompt": f"question {n}"} for n in range(6)]})
    env, shape = {"LLM_API_URL": server.url, "LLM_MODEL": "m"}, None
    for _ in killed_runs(project, "drift", "baseline", env=env):
        text = (project.root / "golden/baseline.json").read_text()
        shape = shape or text.count("\n")
        assert json.loads(text)
        assert text.count("\n") == shape
        assert project.cli("validate").code == 0


def test_a_challenger_killed_beside_its_baseline_never_passes(project):
    app = "def predict(case, config):\n    return {'label': case['say'] if case['n'] % config['every'] else 'b'}\n"
    rules = [{"id": "no-worse", "metric": "correct", "kind": "non_inferiority", "margin": 0.01}]
    project.setup(cases(10_000), app, {"config": {"every": 5}}, rules, baseline={"config": {"every": 50}})
    for _ in killed_runs(project, "run", code=1):
        assert project.cli("gate").code != 0 and project.cli("status").code != 0
        assert project.cli("run", "--resume").code == 1
        assert project.cli("store", "verify").code == 0
        shutil.rmtree(project.root / ".oloproof")


def test_a_killed_drift_check_leaves_the_alarm_standing(project, serve):
    answer = ["yes"]
    server = serve(lambda r: r.reply({"choices": [{"message": {"content": answer[0]}}]}))
    project.write("drift.yaml", {"probes": [{"id": f"p{n}", "prompt": f"question {n}"} for n in range(6)]})
    env = {"LLM_API_URL": server.url, "LLM_MODEL": "m"}
    assert project.cli("drift", "baseline", env=env).code == 0
    answer[0] = "no"
    alarm = project.cli("drift", "check", env=env).code
    for _ in killed_runs(project, "drift", "check", env=env, code=alarm):
        assert project.cli("status").code == alarm != 0
        assert project.cli("store", "verify").code == 0


def test_a_killed_merge_leaves_a_sound_store_and_is_completed_by_the_next(project):
    project.setup(cases(9000, 1000))
    for number in range(8):
        project.write("app.py", ECHO.replace("}", f", 'n': case['n'] + {number}}}"))
        project.cli("run")
    merge, copy = ("store", "merge", ".oloproof", "--store", "copy"), project.root / "copy"
    for _ in killed_runs(project, *merge):
        assert not (copy / "format").exists() or project.cli("store", "verify", "--store", "copy").code == 0
        assert project.cli(*merge).code == project.cli("store", "verify", "--store", "copy").code == 0
        assert project.cli("runs", "--json", "--store", "copy").json == project.cli("runs", "--json").json
        shutil.rmtree(copy)


def test_a_killed_site_build_is_completed_by_the_next(project):
    project.setup(cases(9000, 1000))
    for _ in range(4):
        project.cli("run")
    store = project.snapshot(".oloproof")
    assert project.cli("site", "--out", "site").code == 0
    whole = project.snapshot("site")
    for _ in killed_runs(project, "site", "--out", "site", "--include-content"):
        assert project.cli("site", "--out", "site").code == 0
        assert (project.snapshot("site"), project.snapshot(".oloproof")) == (whole, store)


ON_A_SMALL_DISK = """
mount -t tmpfs -o size=400k tmpfs .oloproof
ours() { "$PYTHON" -P -m oloproof "$@" >/dev/null && echo 0 || echo $?; }
ours run
ours run --set dataset=large.jsonl
ours store verify
mount -o remount,size=50m .oloproof
ours run --set dataset=large.jsonl --resume
mount -o remount,ro .oloproof
ours gate --set dataset=large.jsonl --set rules.0.min=0.5
ours store verify
ours run
"""


def test_a_real_full_disk_and_a_real_read_only_one(project):
    private_mounts = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    if sys.platform != "linux" or subprocess.run([*private_mounts, "true"], capture_output=True).returncode:
        pytest.skip("needs a private mount namespace")
    project.setup().write("large.jsonl", cases(60_000))
    (project.root / ".oloproof").mkdir()
    command, env = [*private_mounts, ON_A_SMALL_DISK], os.environ | {"PYTHON": sys.executable}
    done = subprocess.run(command, cwd=project.root, env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["0", "5", "0", "0", "0", "0", "2"], done.stderr
    assert "no space left" in done.stderr
    assert "read-only" in done.stderr
