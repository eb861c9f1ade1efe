"""This module holds what runs on a Dask worker: the same pool as on one machine, kept loaded between tasks."""

import os
import threading
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from oloproof_files.paths import digest_path
from oloproof_runtime.engine.workers.messages import Batch, Job, Reply, Touches
from oloproof_runtime.engine.workers.pool import Pool
from oloproof_runtime.engine.workers.stamps import CHANGED_MIDWAY, digests_of
from oloproof_schema.errors import InputError, listed

_IDLE_S = 120
"""A pool outlives a client that was killed by this long."""


@dataclass(frozen=True)
class Assignment:
    """The same for every task of one job."""

    token: str
    job: Job
    root: Path
    settings: dict[str, str | None]


@dataclass
class Report:
    replies: list[Reply]
    declared: dict[str, str]
    files: dict[str, str | None]
    """The digest of each project file newly read, or None for one that was written to."""
    touches: Touches


@dataclass
class _Loaded:
    pool: Pool
    expiry: threading.Timer | None = None
    reported: set[tuple[str, object]] = field(default_factory=set)


_idle: dict[str, list[_Loaded]] = {}
_lock = threading.Lock()


def call_batch(assignment: Assignment, batch: Batch) -> Report:
    with _lock:
        loaded = _idle[assignment.token].pop() if _idle.get(assignment.token) else None
    loaded = loaded or _load(assignment)
    if loaded.expiry:
        loaded.expiry.cancel()
    try:
        replies = list(loaded.pool.call(iter([batch] if batch.rows else []), len(batch.rows)))
    except BaseException:
        loaded.pool.close()
        raise
    touches = loaded.pool.touches
    news = {name: stamp for name, stamp in touches.stamps.items() if (name, stamp) not in loaded.reported}
    loaded.reported |= set(news.items())
    digests = digests_of(assignment.root, news)
    rewritten = {name: None for name in touches.rewritable if digests.get(name) == CHANGED_MIDWAY}
    files = {**dict.fromkeys(news), **digests, **rewritten}
    report = Report(replies, loaded.pool.declared, files, msgspec.structs.replace(touches, stamps={}))
    loaded.expiry = threading.Timer(_IDLE_S, release, [assignment.token])
    loaded.expiry.daemon = True
    loaded.expiry.start()
    with _lock:
        _idle.setdefault(assignment.token, []).append(loaded)
    return report


def release(token: str) -> None:
    with _lock:
        pools = _idle.pop(token, [])
    for loaded in pools:
        if loaded.expiry:
            loaded.expiry.cancel()
        loaded.pool.close()


def _load(assignment: Assignment) -> _Loaded:
    root, hint = assignment.root, "every worker needs this project at the same path, and the same variables"
    if not root.is_dir():
        raise InputError(f"a Dask worker has no folder {root}", hint)
    differing = [name for name, digest in assignment.job.files.items() if digest_path(root / name) != digest]
    differing += [name for name, value in assignment.settings.items() if os.environ.get(name) != value]
    if differing:
        raise InputError(f"a Dask worker has another {listed(differing)}", hint)
    return _Loaded(Pool(assignment.job, root))
