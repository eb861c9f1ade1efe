"""Finds runs by reference, and what belongs to them."""

import re

from oloproof_runtime.store.store import Heading, Store
from oloproof_schema.canonical import decode
from oloproof_schema.errors import InputError
from oloproof_schema.evidence.record import Stored
from oloproof_schema.evidence.run import Gating, Run
from oloproof_schema.evidence.verdict import Verdict
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.wording import counted

_LATEST = re.compile(r"latest(?:~([0-9]{1,9}))?")


def own_runs(headings: list[Heading]) -> list[Heading]:
    """What `latest` counts: not the runs that `seeds` made for its checkpoints."""
    return [heading for heading in headings if heading.checkpoint is None]


def find_run(store: Store, reference: str) -> Stored[Run]:
    hint = "`oloproof runs` lists them; a reference is `latest`, `latest~N` or the start of an id"
    if latest := _LATEST.fullmatch(reference):
        runs, back = own_runs(store.headings(Run.folder)), int(latest[1] or 0)
        if not runs:
            raise InputError("the store holds no finished run", "make one with `oloproof run`", store.place(store.path))
        if back >= len(runs):
            raise InputError(f"there is no run `{reference}`: the store holds {counted(len(runs), 'run')}", hint)
        return store.load(Run, runs[-1 - back].id)
    matches = [run_id for run_id in store.record_ids(Run.folder) if reference and run_id.startswith(reference)]
    if len(matches) != 1:
        raise InputError(f"`{reference}` starts the ids of {counted(len(matches), 'run')}", hint)
    return store.load(Run, matches[0])


def plan_of(store: Store, run: Run) -> RunPlan:
    return RunPlan.model_validate(decode(store.read(run.plan)))


def later_verdicts(store: Store) -> dict[str, Verdict]:
    """The newest verdict of each run that `gate` decided differently."""
    return {stored.record.run_id: stored.record.verdict for stored in store.records(Gating)}
