"""A history is the checks of one drift spec, and what in them no later check or baseline has answered."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from oloproof_runtime.engine.store import Store
from oloproof_schema.drift.plan import DriftPlan
from oloproof_schema.drift.record import ALARMS, OUTCOMES, DriftCheck, NewBaseline, Outcome
from oloproof_schema.drift.spec import DriftSpec
from oloproof_schema.record import Owner, Stored

_UNNAMED = DriftSpec.model_fields["project"].default


@dataclass
class DriftHistory:
    checks: list[Stored[DriftCheck]] = field(default_factory=list)
    _open: list[tuple[Stored[DriftCheck], dict[str, Outcome]]] = field(default_factory=list)
    """Each check that still objects, with the outcomes of the probes that it objects to."""

    @property
    def objections(self) -> list[tuple[Stored[DriftCheck], list[Outcome]]]:
        """With the worst outcome first."""
        return [(stored, [o for o in OUTCOMES if o in probes.values()]) for stored, probes in self._open]

    def add_check(self, stored: Stored[DriftCheck]) -> None:
        """A probe that got no answer keeps what was last found of it."""
        check = stored.record
        self.checks.append(stored)
        unanswered = {probe.id for probe in check.probes if probe.outcome == "unreachable"}
        self._keep(lambda probe, outcome: probe in unanswered and outcome in ALARMS)
        # A change that is significant over all probes is `drifted` as soon as any is under the floor.
        worse: dict[Outcome, Outcome] = {"changed": "drifted"} if check.outcome == "drifted" else {}
        if probes := {p.id: worse.get(p.outcome, p.outcome) for p in check.probes if p.outcome != "stable"}:
            self._open.append((stored, probes))

    def add_baseline(self, baseline: NewBaseline) -> None:
        self._keep(lambda probe, _: probe not in baseline.probes)

    def _keep(self, stands: Callable[[str, Outcome], bool]) -> None:
        left = [(stored, {p: o for p, o in probes.items() if stands(p, o)}) for stored, probes in self._open]
        self._open = [(stored, probes) for stored, probes in left if probes]


def _is_of(check: DriftCheck, owner: Owner, baseline_path: str | None) -> bool:
    """A check that names no spec is of the one that has its baseline."""
    if check.spec:
        return Owner.of(check) == owner
    return check.project in (owner.project, _UNNAMED) and check.baseline_path == baseline_path


def checks_of(store: Store, plan: DriftPlan, skip_damaged: bool = False) -> Iterator[Stored[DriftCheck]]:
    """Newest first."""
    for heading in reversed(store.headings(DriftCheck.folder, skip_damaged)):
        if _is_of((stored := store.load(DriftCheck, heading.id)).record, plan.owner, plan.spec.baseline):
            yield stored


def began_at(newest_first: Iterable[Stored[DriftCheck]]) -> str | None:
    """An outage does not end a series of changes."""
    series = takewhile(lambda stored: stored.record.outcome in (*ALARMS, "unreachable"), newest_first)
    return min((stored.record.created_at for stored in series if stored.record.outcome in ALARMS), default=None)


def drift_histories(store: Store, checks: list[Stored[DriftCheck]], projects: set[str]) -> dict[Owner, DriftHistory]:
    """`projects` are those that the store's other records name."""
    baselines = store.records(NewBaseline)
    records: list[DriftCheck | NewBaseline] = [*(s.record for s in checks), *(s.record for s in baselines)]
    specs = {(Owner.of(record), record.baseline_path) for record in records if record.spec}

    def owner_of(check: DriftCheck) -> Owner:
        beside = min(projects) if check.project == _UNNAMED and len(projects) == 1 else check.project
        known = (owner for owner, path in specs if _is_of(check, owner, path))
        return min(known, default=Owner(beside, check.baseline_path or ""))

    histories = defaultdict[Owner, DriftHistory](DriftHistory)
    for stored in sorted([*checks, *baselines], key=lambda stored: stored.record.created_at):
        if isinstance(record := stored.record, DriftCheck):
            histories[owner_of(record)].add_check(Stored(stored.id, record))
        elif isinstance(record, NewBaseline) and Owner.of(record) in histories:
            histories[Owner.of(record)].add_baseline(record)
    return dict(sorted(histories.items()))
