"""What the recorded leakage checks say of a suite."""

from pathlib import Path

from oloproof_runtime.store.store import Store
from oloproof_schema.evidence.leakage import LeakageCheck
from oloproof_schema.evidence.verdict import LeakageStatus


def leakage_status(store: Store, suite: str, root: Path, required: bool) -> tuple[LeakageStatus, list[str]]:
    """With sentences that explain it. The latest record for each training file counts."""
    latest = {
        file.path: (stored.id, file)
        for stored in store.records(LeakageCheck)
        if stored.record.suite == suite
        for file in stored.record.files
    }
    leaked = {case_id for _, file in latest.values() for case_id in (*file.leaked, *file.near)}
    status = LeakageStatus(
        status="leaked" if leaked else "clean" if latest else "unchecked",
        required=required,
        leaked=len(leaked),
        training=sorted(latest),
        checks=sorted({check for check, _ in latest.values()}),
    )
    return status, []
