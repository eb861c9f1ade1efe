"""This module works out what the recorded leakage checks say of a suite."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from oloproof_files.paths import digest_path
from oloproof_runtime.engine.store import Store
from oloproof_runtime.runs.stored import Measured
from oloproof_schema.canonical import fingerprint
from oloproof_schema.errors import counted, listed
from oloproof_schema.leakage.record import LeakageCheck, TrainingFile
from oloproof_schema.leakage.spec import LeakageSpec
from oloproof_schema.privacy import public_id
from oloproof_schema.record import Owner, Stored
from oloproof_schema.release.verdict import LeakageStatus
from oloproof_schema.runs.record import Run

Checks = Sequence[Stored[LeakageCheck]]


@dataclass
class _Finding:
    """What one record says of one training file."""

    id: str
    check: LeakageCheck
    file: TrainingFile

    @property
    def cases(self) -> list[str]:
        return [*self.file.leaked, *self.file.near]

    @property
    def flags(self) -> str:
        return f"`{shlex.join(flags)}`" if (flags := self.check.options.flags()) else "no options"

    def withdraws(self, earlier: "_Finding") -> bool:
        """A leak must not vanish because someone looked again less closely, even after an edit to the data."""
        looked_for = earlier.check.options
        if not earlier.file.near:
            looked_for = looked_for.model_copy(update={"near": False})
        return self.check.declared or self.check.options.finds_all_of(looked_for)


def status_now(
    store: Store,
    owner: Owner,
    suite: str,
    root: Path,
    run: Run | None,
    required: bool = False,
    declared: LeakageSpec | None = None,
    share: float = 0,
) -> LeakageStatus:
    """With the training data as it is on disk.

    A job that only gates need not fetch that data. But once it is gone, a check speaks only for a system that had been
    run by then, as `run` shows: nothing says what a later model saw.
    """

    def has_changed(found: _Finding) -> bool:
        if (root / found.file.path).exists():
            return _has_changed(found.file, root, found.check.options)
        return not run or (found.check.created_at < run.created_at and found.file.path in run.verdict.leakage.changed)

    checks = [stored for stored in store.records(LeakageCheck) if owner.owns(stored.record)]
    cases = next((stored.record.cases for stored in checks if stored.record.suite == suite), 1)
    status = _status(
        checks, suite, required, declared, has_changed, lambda ids: len(ids) / cases <= share and len(ids) < cases
    )
    if share and status.leaked / cases > share:
        status.details.append(
            f"That is {status.leaked / cases:.2%} of the suite, and `max_leaked_share` is {share:.2%}."
        )
    return status


def status_since(
    known: LeakageStatus, moment: str, checks: Checks, suite: str, declared: LeakageSpec | None = None
) -> LeakageStatus:
    """From the store alone. Of the training data, it knows what the status reached at `moment` had seen."""

    def has_changed(found: _Finding) -> bool:
        return found.check.created_at < moment and found.file.path in known.changed

    # The verdict's numbers stand only if they left out these very cases.
    status = _status(checks, suite, known.required, declared, has_changed, lambda ids: _digest(ids) == known.left_out)
    if known.left_out and status.status == "leaked":
        status.details.append(
            "The last verdict left out other cases. `oloproof gate` holds these against `max_leaked_share`."
        )
    return status


def _digest(ids: set[str]) -> str:
    return fingerprint("cases", sorted(ids))


def among(kept: Collection[int] | None, rows: Sequence[int]) -> Sequence[int]:
    return [row for row in rows if row in kept] if kept else rows


def rows_not_left_out(status: LeakageStatus, run: Measured) -> list[int] | None:
    """None if that is all of them."""
    if not status.ids:
        return None
    return [row for row, case_id in enumerate(run.ids()) if status.ids.isdisjoint((case_id, public_id(case_id, row)))]


def _status(
    checks: Checks,
    suite: str,
    required: bool,
    declared: LeakageSpec | None,
    has_changed: Callable[[_Finding], bool],
    can_leave_out: Callable[[set[str]], bool],
) -> LeakageStatus:
    """The latest record for each training file counts."""
    counting = defaultdict[str, list[_Finding]](list)
    of_suite = [stored for stored in checks if stored.record.suite == suite]
    for stored in of_suite:
        for path in stored.record.replaced:
            counting.pop(path, None)
        for file in stored.record.files:
            new = _Finding(stored.id, stored.record, file)
            counting[file.path] = [old for old in counting[file.path] if old.cases and not new.withdraws(old)] + [new]
    details = []
    leaked: set[str] = set()
    changed = [path for path, findings in sorted(counting.items()) if has_changed(findings[-1])]
    for path, findings in sorted(counting.items()):
        for finding in (finding for finding in findings if finding.cases):
            leaked.update(finding.cases)
            details.append(f"{counted(len(finding.cases), 'case')} found in {path}: {listed(finding.cases, 5)}.")
            if finding is not findings[-1]:
                details.append(
                    f"That check used {finding.flags}, and the later one with {findings[-1].flags} could not have seen "
                    "them. To overrule it, set the options under `leakage:` in oloproof.yaml and check again."
                )
        if path in changed:
            details.append(f"{path} changed after its leakage check, or is gone. Check it again.")
    if unmet := _unmet(declared, [stored.record for stored in of_suite], counting):
        details.append(
            f"No check of {listed(unmet)} used the options under `leakage:`. Run `oloproof leakage check --record`."
        )
    if required and checks and not counting:
        details.append("The recorded leakage checks are of another version of the suite.")
    telling = {path: kept for path, findings in counting.items() if (kept := [f for f in findings if f.cases])}
    is_left_out = bool(leaked) and not (changed or unmet) and can_leave_out(leaked)
    return LeakageStatus(
        status="left_out"
        if is_left_out
        else "leaked"
        if leaked
        else "clean"
        if counting and not (changed or unmet)
        else "unchecked",
        required=required,
        leaked=len(leaked),
        training=sorted(telling or counting),
        checks=sorted({finding.id for findings in (telling or counting).values() for finding in findings}),
        changed=changed,
        details=[] if is_left_out else details,
        left_out=_digest(leaked) if is_left_out else None,
        ids=frozenset(leaked if is_left_out else ()),
    )


def _unmet(declared: LeakageSpec | None, checks: list[LeakageCheck], counting: dict[str, list[_Finding]]) -> list[str]:
    """The spec may have gained a file or a closer check since the run."""
    if declared is None:
        return []
    searched = {
        file.path
        for check in checks
        if check.options.finds_all_of(declared)
        for file in check.files
        if file.path in counting and file.digest == counting[file.path][-1].file.digest
    }
    return [path for path in declared.training if path not in searched]


def _has_changed(file: TrainingFile, root: Path, options: LeakageSpec) -> bool:
    digest = digest_path(root / file.path)
    if digest != file.digest or file.media is None:
        return digest != file.digest
    from oloproof_runtime.leakage.named_files import media_digest

    return media_digest(root, file.path, options) not in (None, file.media)
