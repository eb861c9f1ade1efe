"""A head start lets a worker load while this process is still importing, compiling and reading the suite."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from oloproof_runtime.engine.workers.messages import Job
from oloproof_runtime.engine.workers.process import WorkerProcess

_started: ContextVar[list[tuple[object, WorkerProcess]] | None] = ContextVar("head_start", default=None)


def _as_a_worker_sees(job: Job | None, root: Path, show_output: bool) -> object:
    return job and (job.factory, job.arguments, job.takes_cells, job.metered, job.secrets), root, show_output


@contextmanager
def head_start(job: Job | None, root: Path) -> Iterator[None]:
    """With no job, the worker starts Python and waits for any. It is ended if no pool comes to take it."""
    started = []
    # A folder that is absent, or a full disk, is explained by whatever meets it next.
    with suppress(OSError):
        worker = WorkerProcess(root, show_output=False)
        started.append((_as_a_worker_sees(job, root, False), worker.load(job) if job else worker))
    token = _started.set(started)
    try:
        yield
    finally:
        _started.reset(token)
        for _, worker in started:
            worker.kill()


def worker_for(job: Job, root: Path, show_output: bool) -> WorkerProcess:
    def early(loaded: Job | None) -> WorkerProcess | None:
        started = _started.get()
        return started.pop()[1] if started and started[0][0] == _as_a_worker_sees(loaded, root, show_output) else None

    return early(job) or (early(None) or WorkerProcess(root, show_output)).load(job)
