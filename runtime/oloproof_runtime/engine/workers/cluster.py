"""This module runs a Job on a Dask cluster.

Cases go out and outputs come back; the store and the decisions stay here.
"""

import os
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

import msgspec

from oloproof_files.paths import digest_path
from oloproof_runtime.engine.workers.cluster_task import Assignment, Report, call_batch, release
from oloproof_runtime.engine.workers.messages import Batch, Job, Reply, Touches
from oloproof_schema.errors import InputError, RunError
from oloproof_schema.variables import variables_in

_TASK_S = 0.5
_WITHOUT_WORKERS_S = 60


class Cluster:
    def __init__(self, job: Job, root: Path, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs Dask", "run `pip install distributed`") from None
        self.declared: dict[str, str] = {}
        self.touches = Touches()
        self._dask = distributed
        self._finished: SimpleQueue[Any] = SimpleQueue()
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
        # The tasks under way share the job's concurrency between them.
        threads = max(1, sum(self._client.nthreads().values()))
        self._tasks_at_once = min(concurrency := job.concurrency or threads, threads)
        self._assignment = Assignment(
            token=os.urandom(8).hex(),
            job=msgspec.structs.replace(job, concurrency=concurrency // self._tasks_at_once),
            root=root,
            settings={name: os.environ.get(name) for name in variables_in(job.arguments) if name not in job.secrets},
        )
        try:
            self._submit(Batch(0, [], []))
            self._take(self._next_finished())
        except BaseException:
            self.close()
            raise

    def wait(self) -> None:
        """The first task has already loaded it."""

    def call(self, batches: Iterator[Batch], total: int) -> Iterator[Reply]:
        job = self._assignment.job
        size = least = job.concurrency * (job.batch_size or 1)
        under_way: dict[Any, tuple[int, float]] = {}
        batch, start = next(batches, None), 0
        while batch or under_way:
            while batch and len(under_way) < self._tasks_at_once:
                part = batch.part(start, start + size)
                under_way[self._submit(part)] = len(part.rows), monotonic()
                start += size
                if start >= len(batch.rows):
                    batch, start = next(batches, None), 0
            future = self._next_finished()
            rows, began = under_way.pop(future)
            size = least * max(1, int(min(rows * _TASK_S / (monotonic() - began), 8 * size) / least))
            yield from self._take(future).replies

    def dismiss(self) -> None:
        """Its workers stay until it is closed."""

    def close(self) -> None:
        with suppress(Exception):
            if self._client.status == "running":
                self._client.run(release, self._assignment.token, on_error="ignore")
        self._client.close(timeout=2)

    def _submit(self, batch: Batch) -> Any:
        future = self._client.submit(call_batch, self._assignment, batch, pure=False)
        future.add_done_callback(self._finished.put)
        return future

    def _next_finished(self) -> Any:
        """Dask reruns the tasks of a lost worker by itself, but would wait for ever on an empty cluster."""
        last_seen = monotonic()
        while monotonic() - last_seen < _WITHOUT_WORKERS_S:
            with suppress(Empty):
                return self._finished.get(timeout=1)
            if self._client.status == "running" and self._client.nthreads():
                last_seen = monotonic()
        raise RunError(f"the Dask cluster has had no worker for {_WITHOUT_WORKERS_S} s", "add some, then --resume")

    def _take(self, future: Any) -> Report:
        try:
            report: Report = future.result()
        except (self._dask.KilledWorker, CancelledError, ModuleNotFoundError) as error:
            hint = "check that the workers are up and have Oloproof installed, then --resume"
            raise RunError(f"the Dask cluster could not run a task: {error}", hint) from None
        self.declared = report.declared
        report.touches.stamps = {name: self._local_stamp(name, digest) for name, digest in report.files.items()}
        self.touches.add(report.touches)
        for reply in report.replies:
            reply.touches = self.touches if reply is report.replies[0] and report.files else Touches()
        return report

    def _local_stamp(self, name: str, digest: str | None) -> tuple[int, int] | None:
        """The evidence names this machine's files, so a worker must have read the very same bytes."""
        path = self._assignment.root / name
        if digest is None or (name.startswith("../") and not path.is_file()):
            return None
        if digest_path(path) != digest:
            raise RunError(f"a Dask worker read another `{name}` than this machine has", "bring the copies in line")
        return path.stat().st_mtime_ns, path.stat().st_size
