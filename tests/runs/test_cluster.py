"""A real Dask cluster on loopback."""

import os
import signal

from support.project import cases
from support.waiting import wait_for

APP = """
import os, time

LIMIT = int(open("limit.txt").read())

def predict(case):
    with open("progress.log", "a") as log:
        print(os.getppid(), file=log)
    time.sleep(0.004)
    if case["n"] == 7:
        raise ValueError("seven")
    if case["n"] == 300:
        os._exit(0)
    return {"label": "a" if case["n"] < LIMIT else "b"}
"""


def test_a_cluster_that_loses_a_worker_yields_the_local_evidence(project, cluster):
    project.setup(cases(600), APP).write("limit.txt", "550")
    log = project.root / "progress.log"
    with project.spawn("run", "--scheduler", cluster.scheduler_address) as run:
        wait_for(lambda: run.poll() is not None or (log.exists() and len(log.read_text().split()) > 60))
        assert run.poll() is None, run.stderr.read()
        victim = int(log.read_text().split()[-2])
        assert victim != run.pid
        os.kill(victim, signal.SIGKILL)
        assert run.wait(120) == 0, run.stderr.read()
    assert len(set(log.read_text().split())) >= 2
    assert project.cli("run").code == 0
    remote, local = (project.cli("inspect", reference, "--json").json for reference in ("latest~1", "latest"))
    for part in ("table", "system", "verdict"):
        assert remote[part] == local[part]
    assert "limit.txt" in remote["system"]["files"]

    project.setup(system={"config": {"mode": "${MODE}"}})
    outcome = project.cli("run", "--scheduler", cluster.scheduler_address, env={"MODE": "only here"})
    assert outcome.code == 2
    assert "another `MODE`" in outcome.err


def test_a_malformed_address_is_named(project):
    outcome = project.setup().cli("run", "--scheduler", "nonsense://127.0.0.1:1")
    assert (outcome.code, project.snapshot(".oloproof")) == (2, {})
    assert "nonsense://" in outcome.err
