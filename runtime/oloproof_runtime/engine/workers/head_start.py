"""A head start lets a worker load while this process is still importing, compiling and reading the suite."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from oloproof_runtime.engine.workers.messages import Job
from oloproof_runtime.engine.workers.process import WorkerProcess

_started: ContextVar[list[tuple[object, WorkerProcess]] | None] = ContextVar("head_start", default=None)


def _as_a_worker_sees(job: Job, root: Path, show_output: bool) -> object:
    return job.factory, job.arguments, job.takes_cells, job.metered, job.secrets, root, show_output


@contextmanager
def head_start(job: Job, root: Path) -> Iterator[None]:
    """The worker is ended if no pool comes to take it."""
    started = [(_as_a_worker_sees(job, root, False), WorkerProcess(job, root, False))]
    token = _started.set(started)
    try:
        yield
    finally:
        _started.reset(token)
        for _, worker in started:
            worker.kill()


def worker_for(job: Job, root: Path, show_output: bool) -> WorkerProcess:
    if (started := _started.get()) and started[0][0] == _as_a_worker_sees(job, root, show_output):
        return started.pop()[1]
    return WorkerProcess(job, root, show_output)
