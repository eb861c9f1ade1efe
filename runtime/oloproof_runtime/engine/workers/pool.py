"""This module runs a Job in worker processes, so that an exit, a crash or a hang costs one case.

It starts with one worker and adds more only when the work left is worth loading the model again: up to the
cores for code that computes, and up to the job's concurrency for code that waits.
"""

import selectors
from collections import deque
from collections.abc import Iterator
from math import ceil
from pathlib import Path
from time import monotonic

from oloproof_files.bulk import usable_cores
from oloproof_runtime.engine.workers.head_start import worker_for
from oloproof_runtime.engine.workers.messages import (
    Batch,
    Done,
    Job,
    Ready,
    Reply,
    Stopped,
    Touches,
    call_error,
)
from oloproof_runtime.engine.workers.process import WorkerProcess
from oloproof_runtime.engine.workers.secrets import Redactor
from oloproof_schema.cells import cells_of
from oloproof_schema.errors import Exit, InputError, RunError

_TICK_S = 0.05
_BATCH_S = 0.025
"""A batch holds about this much work, which is also all that a crash makes us repeat."""
_BATCH_BYTES = 4_000_000
_TO_END_S = 10
_WAITING_BELOW_CORES = 0.25
_MOST_PROCESSES = 8
"""Up to here (or the cores), each call has a process to itself, so code need not be thread-safe."""
_MOST_FAULTS_IN_A_ROW = 100


class Pool:
    def __init__(self, job: Job, root: Path, show_output: bool = False) -> None:
        self.declared: dict[str, str] = {}
        self.touches = Touches()
        self._untold = Touches()
        self._job, self._root, self._show_output = job, root, show_output
        self._selector = selectors.DefaultSelector()
        self._workers: list[WorkerProcess] = []
        self._backlog: deque[Batch] = deque()
        self._asynchronous = self._has_loaded = False
        self._wanted_workers = self._lanes = self._batch_size = 1
        self._most_workers = min(job.concurrency, max(_MOST_PROCESSES, usable_cores()))
        self._load_s = self._call_s = self._most_cores = 0.0
        self._left = self._faults = 0
        self._next_tick = 0.0
        self._has_answered = False
        self._spawn()

    def wait(self) -> None:
        try:
            while not self._has_loaded:
                list(self._listen())
        except BaseException:
            self.close()
            raise

    @property
    def _idle(self) -> list[WorkerProcess]:
        return [worker for worker in self._workers if worker.ready and not worker.sent]

    def dismiss(self) -> None:
        for worker in self._idle:
            worker.dismiss()

    def close(self) -> None:
        deadline = monotonic() + _TO_END_S
        try:
            self.dismiss()
            for touches in (touches for worker in self._idle for touches in worker.last_touches(deadline)):
                self.touches.add(touches)
        finally:
            for worker in self._workers[:]:
                self._retire(worker)
            self._selector.close()

    def call(self, batches: Iterator[Batch], total: int) -> Iterator[Reply]:
        self.wait()
        self._left = total
        self._next_tick = monotonic() + _TICK_S
        for worker in self._workers:
            worker.cores_used()
        while self._feed(batches):
            for reply in self._listen():
                self._left -= len(reply.rows)
                yield reply
                self._count_faults(reply)

    def _spawn(self) -> None:
        worker = worker_for(self._job, self._root, self._show_output)
        self._workers.append(worker)
        self._selector.register(worker.channel, selectors.EVENT_READ, worker)

    def _retire(self, worker: WorkerProcess) -> None:
        self._workers.remove(worker)
        self._selector.unregister(worker.channel)
        worker.kill()

    def _feed(self, batches: Iterator[Batch]) -> bool:
        """Hands out work. False when none is left or under way."""
        while True:
            if not self._backlog and (fresh := next(batches, None)):
                self._backlog.append(fresh)
            under_way = sum(len(worker.sent) for worker in self._workers)
            if not self._backlog:
                return under_way > 0
            while len(self._workers) < self._wanted_workers:
                self._spawn()
            head = self._backlog[0]
            worker = self._free_worker(alone=head.retry)
            if worker is None or under_way >= self._job.concurrency:
                return True
            fair_share = -(-self._left // (len(self._workers) * self._lanes))
            size = self._job.batch_size or max(1, min(self._batch_size, fair_share))
            worker.give(head.part(0, size), threaded=self._lanes > 1 and not self._asynchronous)
            self._backlog.popleft()
            self._requeue(head.part(size))

    def _free_worker(self, alone: bool) -> WorkerProcess | None:
        for worker in sorted(self._workers, key=lambda worker: len(worker.sent)):
            first = next(iter(worker.sent.values()), None)
            shares = first and not (alone or first.batch.retry) and (first.threaded or self._asynchronous)
            if worker.ready and (first is None or (shares and len(worker.sent) < self._lanes)):
                return worker
        return None

    def _listen(self) -> Iterator[Reply]:
        readable = [key.data for key, _ in self._selector.select(max(self._next_tick - monotonic(), 0))]
        for worker in readable:
            for message in worker.receive():
                if isinstance(message, Ready):
                    self._on_ready(worker, message)
                elif isinstance(message, Done):
                    yield from self._on_done(worker, message)
                elif isinstance(message, Touches):
                    self.touches.add(message)
                elif worker.ready or not self._can_do_without(worker):
                    raise _stopped(message, self._has_answered)
            if worker.hung_up and worker in self._workers:
                yield from self._bury(worker, [])
        if monotonic() >= self._next_tick:
            self._next_tick = monotonic() + _TICK_S
            yield from self._check_workers()
            self._grow()

    def _on_ready(self, worker: WorkerProcess, ready: Ready) -> None:
        worker.ready = self._has_loaded = True
        self._asynchronous, self.declared = ready.asynchronous, ready.declared
        self._load_s = self._load_s or monotonic() - worker.started
        self.touches.add(ready.touches)
        self._untold.add(ready.touches)
        if ready.asynchronous:
            self._lanes, self._most_workers = self._job.concurrency, 1

    def _on_done(self, worker: WorkerProcess, done: Done) -> Iterator[Reply]:
        batch, outputs = worker.take_back(done.slot), cells_of(done.frame) if done.frame else done.outputs
        count, size = len(outputs), len(done.frame) + sum(map(len, done.outputs))
        self.touches.add(done.touches)
        self._untold.add(done.touches)
        if done.split:
            self._halve(batch)
            return
        self._requeue(batch.part(count))
        self._call_s = done.seconds / count
        fitting = min(_BATCH_S / max(self._call_s, 1e-7), _BATCH_BYTES * count / size)
        self._batch_size = max(1, min(int(fitting), 8 * max(count, self._batch_size)))
        errors = {batch.rows[index]: error for index, error in done.errors.items()}
        unredacted = {batch.rows[index]: line for index, line in done.unredacted.items()}
        news, self._untold = self._untold, Touches()
        yield Reply(
            batch.chunk, batch.rows[:count], outputs, errors, done.seconds, done.tokens, unredacted, news, done.costs
        )

    def _requeue(self, *batches: Batch) -> None:
        self._backlog.extendleft(batch for batch in reversed(batches) if batch.rows)

    def _halve(self, batch: Batch) -> None:
        middle = len(batch.rows) // 2
        self._requeue(batch.part(0, middle), batch.part(middle))

    def _check_workers(self) -> Iterator[Reply]:
        # An async worker times its own calls out, unless its loop is blocked.
        limit_s = self._job.timeout_s + self._asynchronous
        has_spoken = {key.data for key, _ in self._selector.select(0)}
        for worker in self._workers[:]:
            if not worker.ready and monotonic() - worker.started > self._job.load_timeout_s:
                if not self._can_do_without(worker):
                    message = f"{self._job.name} did not load within {self._job.load_timeout_s:g} s"
                    raise RunError(message, "raise `load_timeout_s` if it needs longer")
            elif worker not in has_spoken and ((overdue := worker.overdue(limit_s)) or worker.dead):
                yield from self._bury(worker, overdue)

    def _can_do_without(self, worker: WorkerProcess) -> bool:
        """A further copy of a model may not fit in memory. The ones that loaded carry on."""
        if len(self._workers) == 1:
            return False
        self._retire(worker)
        self._wanted_workers = self._most_workers = len(self._workers)
        return True

    def _bury(self, worker: WorkerProcess, overdue: list[int]) -> Iterator[Reply]:
        """Blames the call that ended a worker. When several were under way, each is tried again alone."""
        if overdue:
            error = call_error("timeout", "timeout", f"no answer within {self._job.timeout_s:g} s")
        else:
            cause, words = worker.cause_of_death()
            words = Redactor(self._job.secrets).text(words.replace(f"{self._root.resolve()}/", ""))[-4000:]
            error = call_error("crash", cause, f"the worker process ended with {cause}", words)
        if not worker.ready:
            if not self._can_do_without(worker):
                last_line = error["traceback"].strip().rpartition("\n")[2] or None
                message = f"{self._job.name} could not be loaded: {error['message']}"
                raise _stopped(Stopped(message, last_line, Exit.BAD_INPUT), self._has_loaded)
            return
        is_clear = len(worker.sent) == 1 or (bool(overdue) and worker.responsive and not self._asynchronous)
        self._retire(worker)
        for slot, sent in worker.sent.items():
            batch, row = sent.batch, worker.row_under_way(slot)
            if is_clear and overdue and slot not in overdue:
                self._requeue(batch)
            elif self._job.batch_size and len(batch.rows) > 1:
                self._halve(batch)
            else:
                self._requeue(batch.part(0, row), batch.part(row + 1))
                if is_clear:
                    yield Reply(batch.chunk, [batch.rows[row]], [b"null"], {batch.rows[row]: error})
                else:
                    self._requeue(batch.part(row, row + 1, retry=True))

    def _grow(self) -> None:
        used = [cores for worker in self._workers if (cores := worker.cores_used()) is not None and worker.sent]
        waited = [monotonic() - sent.at for worker in self._workers for sent in worker.sent.values()]
        self._most_cores = max([self._most_cores, *used])
        # Only a whole call shows whether a model has threads of its own, with which a second worker would fight.
        if not waited or not self._backlog or self._asynchronous or (self._job.takes_cells and not self._call_s):
            return
        rows_per_call = self._job.batch_size or 1
        call_s = self._call_s if max(waited) < _TICK_S else max(self._call_s, max(waited) / rows_per_call)
        if self._left * call_s / len(self._workers) < 2 * self._load_s:
            return
        if max(used, default=1.0) < _WAITING_BELOW_CORES and self._most_cores < 1.2:
            wanted, self._lanes = self._most_workers, -(-self._job.concurrency // self._most_workers)
        else:
            wanted = round(usable_cores() / ceil(max(self._most_cores - 0.2, 1)))
        calls_left = -(-self._left // rows_per_call)
        self._wanted_workers = max(self._wanted_workers, min(wanted, self._most_workers, calls_left))

    def _count_faults(self, reply: Reply) -> None:
        self._has_answered |= len(reply.errors) < len(reply.rows)
        # Halving a large table down to single rows is slow, and a model that answers none of them never will.
        is_hopeless = self._job.takes_cells and not self._has_answered
        faults = [e for e in reply.errors.values() if is_hopeless or e["kind"] in ("crash", "timeout", "unreachable")]
        self._faults = self._faults + len(faults) if len(faults) == len(reply.rows) else 0
        if self._faults >= _MOST_FAULTS_IN_A_ROW and self._left:
            message = f"{self._job.name} gave no answer to {self._faults} calls in a row: {faults[-1]['message']}"
            raise RunError(message, "fix the cause, then run again; --resume keeps the answers so far")


def _stopped(message: Stopped, midway: bool) -> InputError | RunError:
    error_type = InputError if message.exit_code == Exit.BAD_INPUT and not midway else RunError
    return error_type(message.message, message.hint)
