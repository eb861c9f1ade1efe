"""This module gates the project in the current folder as a workflow does, with whichever commands its
specs call for.
"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from oloproof.ci.reach import gated_commit
from oloproof.cli import run_cli
from oloproof.git.repository import Repository
from oloproof_compiler.project import Compilation, Sources, compile_project
from oloproof_runtime.engine.store import Store
from oloproof_schema.errors import Exit
from oloproof_schema.names import STORE_NAME
from oloproof_schema.reasons import worst_exit
from oloproof_schema.recipes.plan import CheckpointStep
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Run

_NO_VERDICT = (Exit.BAD_INPUT, Exit.UNFINISHED)


def gate_project(repository: Repository) -> int:
    project, store = compile_project(Sources()).checked(), Store(Path(STORE_NAME))
    earlier = set(store.record_ids(Run.folder))
    exit_code = _release(project.run) if "run" in project.plans else _summarised("drift", "check")
    if "seeds" in project.plans and not names_stored_runs(project) and exit_code not in _NO_VERDICT:
        exit_code = worst_exit([exit_code, _summarised("seeds")])
    if exit_code != Exit.BAD_INPUT and (commit := repository.commit("HEAD")):
        runs = [store.load(Run, run_id).record for run_id in store.record_ids(Run.folder) if run_id not in earlier]
        record = gated_commit(repository, commit, project, store, runs, exit_code)
        with store.writing():
            store.add(record)
    return exit_code


def names_stored_runs(project: Compilation) -> bool:
    """Whether its seeds do. A runner does not have the store that they are in."""
    return "seeds" in project.plans and any(step.reference for step in project.plans["seeds"].steps_of(CheckpointStep))


def _release(plan: RunPlan) -> int:
    if plan.baseline or not plan.decide.policy.comparison_rules:
        return _summarised("run")
    # A rule that compares two runs waits for the comparison, so the gate has the last word.
    with redirect_stdout(sys.stderr):
        if (exit_code := run_cli(["run"])) in _NO_VERDICT:
            return exit_code
    _summarised("compare", "latest", "latest~1")
    return _summarised("gate")


def _summarised(*command: str) -> int:
    return run_cli([*command, "--summary", "markdown"])
