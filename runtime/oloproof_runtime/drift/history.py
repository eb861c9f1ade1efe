"""A history is the checks of one drift spec, and what in them no later check or baseline has answered."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from oloproof_runtime.drift.memory import Past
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


def checks_of(store: Store, plan: DriftPlan, target: str, skip_damaged: bool = False) -> Iterator[Stored[DriftCheck]]:
    """Newest first."""
    owner, baseline = plan.owner_of(target), plan.spec.of(target).baseline
    for heading in reversed(store.headings(DriftCheck.folder, skip_damaged)):
        if _is_of((stored := store.load(DriftCheck, heading.id)).record, owner, baseline):
            yield stored


def remembered(newest_first: Iterable[Stored[DriftCheck]]) -> list[Past]:
    """Oldest first. An outage of one probe outranks a change in another, so it is the probes that tell of an alarm."""
    return [
        Past(stored.id, any(probe.outcome in ALARMS for probe in check.probes), check.since, check.traces)
        for stored in newest_first
        for check in [stored.record]
    ][::-1]


def onset(newest_first: Iterable[Stored[DriftCheck]], pooled: str | None) -> tuple[str | None, str | None]:
    """The id and time of the check where a change began: in the series of alarms before this one, or as `pooled`.

    An outage does not end a series.
    """
    starts: list[tuple[str, str]] = []
    in_series = True
    for stored in newest_first:
        check = stored.record
        in_series &= check.outcome in (*ALARMS, "unreachable")
        if stored.id == pooled or (in_series and check.outcome in ALARMS):
            starts.append((check.created_at, stored.id))
            if in_series and check.since and check.began_at:
                starts.append((check.began_at, check.since))
        pooled = None if stored.id == pooled else pooled
        if not (in_series or pooled):
            break
    time, check_id = min(starts, default=(None, None))
    return check_id, time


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
