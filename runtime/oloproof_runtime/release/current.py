"""A run's current verdict is the last that was reached on it, with the leakage checks recorded since."""

from collections import defaultdict

from oloproof_runtime.engine.store import Store
from oloproof_runtime.leakage.status import status_since
from oloproof_runtime.release.compared import comparisons_of
from oloproof_runtime.release.verdict import Voids, concluded_again
from oloproof_runtime.runs.stored import runs_of
from oloproof_schema.comparison.record import Comparison
from oloproof_schema.leakage.record import LeakageCheck
from oloproof_schema.record import Owner, Stored
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.runs.plan import RunPlan, read_plan
from oloproof_schema.runs.record import Gating, Run

_OTHER_SUITE = "A later leakage check was of another version of the suite."


class Verdicts:
    def __init__(self, store: Store) -> None:
        self.store, self.checks = store, store.records(LeakageCheck)
        self._gatings = defaultdict[str, list[Stored[Gating]]](list)
        for gating in store.records(Gating):
            self._gatings[gating.record.run_id].append(gating)
        self._compared_at = {each.record.candidate: each.record.created_at for each in store.records(Comparison)}
        self._newest = {Owner.of(heading): heading for heading in runs_of(store, Owner())}

    def is_newest(self, stored: Stored[Run]) -> bool:
        run, others = stored.record, self._newest.items()
        return run.checkpoint is None and not any(o.owns(run) and h.created_at > run.created_at for o, h in others)

    def checks_of(self, owner: Owner) -> list[Stored[LeakageCheck]]:
        return [stored for stored in self.checks if owner.owns(stored.record)]

    def plan_behind(self, entry: RunEntry) -> RunPlan:
        return read_plan(self.store, (entry.gating and entry.gating.record.plan) or entry.run.plan)

    def entry(self, stored: Stored[Run]) -> RunEntry:
        run, is_newest = stored.record, self.is_newest(stored)
        # That the project moved on says nothing against a run that another has followed.
        moved_on = set() if is_newest else {"stale_evidence", "run_not_finished"}
        gatings = [g for g in self._gatings[stored.id] if moved_on.isdisjoint(g.record.verdict.voids)]
        entry = RunEntry(stored, (gatings[-1] if gatings else stored).record.verdict, gatings[-1] if gatings else None)
        checks, suite = self.checks_of(Owner.of(run)), run.fingerprints.suite
        later = [check.record for check in checks if check.record.created_at > entry.decided_at]
        voids: Voids = {}
        if is_newest and later and later[-1].spec and later[-1].suite != suite:
            voids["stale_evidence"] = [_OTHER_SUITE]
        leakage = entry.verdict.leakage
        # Nor does mended training data clear an earlier run, whose model had already seen it.
        if voids or any(check.suite == suite and (is_newest or check.leaked or check.near) for check in later):
            news = status_since(leakage, entry.decided_at, checks, suite, self.plan_behind(entry).leakage)
            if voids or news.status == "leaked" or (is_newest and news != leakage):
                leakage, entry.later_leakage = news, True
        compares = any(decision.compares for decision in entry.verdict.decisions)
        if entry.later_leakage or (compares and self._compared_at.get(stored.id, "") > entry.decided_at):
            comparisons = comparisons_of(self.store, stored)
            entry.verdict = concluded_again(entry.verdict, self.plan_behind(entry), voids, leakage, comparisons).public
        return entry
