import os
import signal

import pytest

from support.project import cases
from support.waiting import wait_for

STOPS_AT_THIRTY = """
import os, time

ANSWER = open("model.txt").read()

def predict(case):
    with open("calls.log", "a") as log:
        print(case["n"], os.getpid(), file=log)
    time.sleep(600 if case["n"] == 30 and not os.path.exists("go") else 0.03 if case["n"] == 29 else 0)
    return {"label": ANSWER}
"""


def calls(project):
    log = project.root / "calls.log"
    return [tuple(map(int, line.split())) for line in log.read_text().splitlines()] if log.exists() else []


def is_running(pid):
    status = os.popen(f"ps -o stat= -p {pid}").read().strip()
    return bool(status) and not status.startswith("Z")


def interrupt(project, sent):
    project.write("model.txt", "a")
    project.setup(app=STOPS_AT_THIRTY, concurrency={"system": 1})
    with project.spawn("run", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        wait_for(lambda: len(calls(project)) == 31)
        run.send_signal(sent)
        _, complaint = run.communicate(timeout=60)
    wait_for(lambda: not is_running(calls(project)[-1][1]))
    project.write("go", "")
    return run.returncode, complaint


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_ends_its_workers_gates_nothing_and_resumes(project, sent):
    code, complaint = interrupt(project, sent)
    assert code == (-9 if sent == signal.SIGKILL else 5)
    assert sent == signal.SIGKILL or "--resume" in complaint
    assert project.cli("gate").code == 5
    assert project.cli("store", "gc").code == 0
    assert project.cli("run", "--resume").code == 0
    assert [n for n, _ in calls(project)].count(0) == 1
    assert not project.snapshot(".oloproof/pending")
    project.cli("run")
    resumed, fresh = (project.cli("inspect", ref, "--json").json for ref in ("latest~1", "latest"))
    assert (resumed["table"], resumed["system"]) == (fresh["table"], fresh["system"])


@pytest.mark.parametrize(
    ("name", "content", "named"), [("model.txt", "b", "model.txt"), ("suite.jsonl", cases(60), "suite")]
)
def test_resume_never_mixes_two_models_or_suites(project, name, content, named):
    interrupt(project, signal.SIGINT)
    project.write(name, content)
    outcome = project.cli("run", "--resume")
    assert outcome.code == 2
    assert named in outcome.err


def test_an_interrupted_run_is_not_hidden_by_an_earlier_pass(project):
    project.write("model.txt", "a")
    go = project.write("go", "")
    earlier = project.setup(app=STOPS_AT_THIRTY).cli("run", "--json").json["run_id"]
    go.unlink()
    (project.root / "calls.log").unlink()
    interrupt(project, signal.SIGKILL)
    assert project.cli("gate", "--json").json["reasons"] == ["run_not_finished"]
    assert project.cli("gate", earlier).code == 0


def test_eight_writers_share_one_store(project):
    project.setup(cases(2000))
    runs = [project.spawn("run", "--set", f"system.version={n}") for n in range(8)]
    assert [(run.communicate(timeout=120)[1], run.returncode) for run in runs] == [("", 0)] * 8
    assert {run["version"] for run in project.cli("runs", "--json").json["runs"]} == set("01234567")
    assert project.cli("store", "verify").code == 0
