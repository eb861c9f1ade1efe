"""What the recorded leakage checks say of a suite."""

import shlex
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from oloproof_runtime.store.store import Store
from oloproof_schema.data.files import digest_path
from oloproof_schema.errors import listed
from oloproof_schema.evidence.leakage import LeakageCheck, TrainingFile
from oloproof_schema.evidence.verdict import LeakageStatus
from oloproof_schema.specs.leakage import LeakageSpec
from oloproof_schema.wording import counted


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
        """A leak must not vanish because someone looked again, less closely, at the same data."""
        if (self.file.digest, self.file.media or earlier.file.media) != (earlier.file.digest, earlier.file.media):
            return True
        looked_for = earlier.check.options
        if not earlier.file.near:
            looked_for = looked_for.model_copy(update={"near": False})
        return self.check.declared or self.check.options.finds_all_of(looked_for)


def leakage_status(
    store: Store, suite: str, root: Path, required: bool, declared: LeakageSpec | None = None
) -> tuple[LeakageStatus, list[str]]:
    """With sentences that explain it. The latest record for each training file counts."""
    counting = defaultdict[str, list[_Finding]](list)
    records = store.records(LeakageCheck)
    for stored in (stored for stored in records if stored.record.suite == suite):
        if stored.record.declared:
            # The spec names the training data, so a file that it no longer names and that is gone was replaced.
            named = stored.record.options.training
            for path in [path for path in counting if path not in named and not (root / path).exists()]:
                del counting[path]
        for file in stored.record.files:
            new = _Finding(stored.id, stored.record, file)
            counting[file.path] = [old for old in counting[file.path] if old.cases and not new.withdraws(old)] + [new]
    details = []
    leaked: set[str] = set()
    outdated = False
    for path, findings in sorted(counting.items()):
        latest, changed = findings[-1], _has_changed(findings[-1].file, root)
        outdated |= changed
        for finding in (finding for finding in findings if finding.cases):
            leaked.update(finding.cases)
            details.append(f"{counted(len(finding.cases), 'case')} found in {path}: {listed(finding.cases, 5)}.")
            if finding is not latest:
                details.append(
                    f"That check used {finding.flags}, and the later one with {latest.flags} could not have seen them. "
                    "To overrule it, set the options under `leakage:` in oloproof.yaml and check again."
                )
        if changed:
            details.append(f"{path} changed after its leakage check. Check it again.")
    if unmet := _unmet(declared, [s.record for s in records if s.record.suite == suite], counting):
        outdated = True
        details.append(
            f"No check of {listed(unmet)} used the options under `leakage:`. Run `oloproof leakage check --record`."
        )
    if required and records and not counting:
        details.append("The recorded leakage checks are of another version of the suite.")
    telling = {path: kept for path, findings in counting.items() if (kept := [f for f in findings if f.cases])}
    status = LeakageStatus(
        status="leaked" if leaked else "clean" if counting and not outdated else "unchecked",
        required=required,
        leaked=len(leaked),
        training=sorted(telling or counting),
        checks=sorted({finding.id for findings in (telling or counting).values() for finding in findings}),
    )
    return status, details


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


def _has_changed(file: TrainingFile, root: Path) -> bool:
    """Data that is absent has not changed: a job that only gates need not fetch it."""
    digest = digest_path(root / file.path)
    if digest is None or digest != file.digest or file.media is None:
        return digest not in (None, file.digest)
    from oloproof_runtime.leakage.named_files import data_files, media_digest

    return media_digest(root, data_files(root / file.path)) not in (None, file.media)
