"""A worker process loads one function, and calls it on whatever the pool sends."""

import atexit
import faulthandler
import inspect
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from importlib import import_module
from time import monotonic, process_time, sleep
from typing import Any, NoReturn

import msgspec

from oloproof_runtime.engine.workers import outputs
from oloproof_runtime.engine.workers.file_watch import FileWatch
from oloproof_runtime.engine.workers.messages import (
    LENGTH,
    SAME_CALL,
    Board,
    CallFailure,
    Cost,
    Done,
    Job,
    Ready,
    Stopped,
    Work,
    frame,
)
from oloproof_runtime.engine.workers.outputs import encode_output
from oloproof_runtime.engine.workers.secrets import Redactor
from oloproof_schema.cells import Cells, cells_of
from oloproof_schema.errors import Exit, OloproofError

_LONGEST_TURN_S = 0.1


class Worker:
    def __init__(self, channel: int, board: int) -> None:
        os.set_inheritable(channel, False)
        self.inbox, self.outbox = os.fdopen(channel, "rb"), os.fdopen(os.dup(channel), "wb")
        self.job: Job = self.receive(Job) or sys.exit()
        self.board = Board(board)
        self.sending = threading.Lock()
        self.root = os.getcwd()
        threading.Thread(target=_beat, args=(self.board, os.getppid()), daemon=True).start()
        self._redactor, self._variables = Redactor(self.job.secrets), len(os.environ)
        module, _, name = self.job.factory.partition(":")
        factory = getattr(import_module(module), name)
        self.watch = FileWatch()
        # The first to register runs last, and so sees what the user's own exit functions write.
        atexit.register(self.take_leave, os.getpid())
        try:
            self.function: Callable[[Any], Any] = factory(**self.job.arguments)
        except BaseException as error:
            self.stop(error, Exit.BAD_INPUT)

    @property
    def redactor(self) -> Redactor:
        """User code may bring in more secrets, as from a `.env`."""
        if self._variables != len(os.environ):
            self._redactor, self._variables = Redactor(self.job.secrets), len(os.environ)
        return self._redactor

    def take_leave(self, process: int) -> None:
        """Letting go of the function lets Python close the files that it holds."""
        if os.getpid() == process:
            self.send(self.watch.news())
            del self.function

    def receive(self, message_type: type[Any]) -> Any:
        """None once the pool has no more work."""
        if len(header := self.inbox.read(LENGTH.size)) < LENGTH.size:
            return None
        return msgspec.msgpack.decode(self.inbox.read(*LENGTH.unpack(header)), type=message_type)

    def send(self, message: msgspec.Struct) -> None:
        with self.sending:
            self.outbox.write(frame(message))
            self.outbox.flush()

    def stop(self, error: BaseException, exit_code: int) -> NoReturn:
        if isinstance(error, OloproofError):
            problem = error.diagnostics[0]
            hint = problem.hint and self.redactor.text(problem.hint)
            self.send(Stopped(self.redactor.text(problem.message), hint, error.exit_code))
        else:
            described = outputs.describe(error, self.redactor, self.root)
            self.send(Stopped(f"{self.job.name} could not be loaded: {_last_words(described)}", None, exit_code))
        _end()

    def serve(self) -> None:
        asynchronous = inspect.iscoroutinefunction(self.function)
        self.send(Ready(asynchronous, getattr(self.function, "declared", {}), self.watch.news()))
        if asynchronous:
            self.serve_async()
            return
        while work := self.receive(Work):
            if work.threaded:
                threading.Thread(target=self.run, args=(work,), daemon=True).start()
            else:
                self.run(work)

    def run(self, work: Work) -> None:
        function, results = self.function, list[Any]()
        for value in self.turn(work, results):
            try:
                results.append(_encoded(function(value)))
            except BaseException as error:
                results.append(error)

    async def run_async(self, work: Work) -> None:
        from asyncio import timeout

        results: list[Any] = []
        for value in self.turn(work, results):
            try:
                async with timeout(self.job.timeout_s) as limit:
                    results.append(_encoded(await self.function(value)))
            except BaseException as error:
                late = CallFailure("timeout", "timeout", f"no answer within {self.job.timeout_s:g} s")
                results.append(late if limit.expired() else error)

    def serve_async(self) -> None:
        import asyncio

        loop = asyncio.new_event_loop()

        def read() -> None:
            while work := self.receive(Work):
                running[work.slot] = asyncio.run_coroutine_threadsafe(self.run_async(work), loop)
            loop.call_soon_threadsafe(loop.stop)

        running: dict[int, Any] = {}
        threading.Thread(target=read, daemon=True).start()
        asyncio.set_event_loop(loop)
        loop.run_forever()

    def turn(self, work: Work, results: list[Any]) -> Iterator[Any]:
        """Gives each argument while time lasts, marked as under way. It ends by answering with `results`."""
        rows, began, slot, job = self.board.rows, self.board.began, work.slot, self.job
        cells, costs = cells_of(work.lines), list[Cost]()
        values = [cells] if job.takes_cells else [cells.values] if job.batch_size else cells.values
        started = now = monotonic()
        for index, value in enumerate(values):
            rows[slot], began[slot] = index, now
            yield value
            if job.metered:
                costs += [(monotonic() - now, outputs.tokens_of_call.get())]
                costs += [SAME_CALL] * (len(cells) - 1 if job.batch_size else 0)
                outputs.tokens_of_call.set(None)
            if (now := monotonic()) - started > _LONGEST_TURN_S:
                break
        try:
            done = self.report(work, len(cells), results, now - started)
            done.costs = costs
            self.send(done)
        except Exception:
            # In a thread or a task this would be lost, and the pool would wait for the answer.
            traceback.print_exc()
            os._exit(os.EX_SOFTWARE)

    def report(self, work: Work, count: int, results: list[Any], seconds: float) -> Done:
        """`results` holds the encoded output or the exception of each call."""
        self.board.began[work.slot] = monotonic()
        split = False
        if self.job.batch_size:
            if isinstance(arrays := results[0], Cells):
                if len(arrays) == count and not self.redactor.blank_out([arrays.texts]):
                    return Done(work.slot, [], {}, seconds, {}, self.watch.news(), {}, arrays.data)
                results = [encode_output(arrays.values)]
            split = count > 1 and isinstance(results[0], BaseException) and not isinstance(results[0], OloproofError)
            results = [] if split else _unbatched(results[0], count)
        failures: dict[int, BaseException] = {}
        if set(map(type, results)) != {bytes}:
            failures = {index: result for index, result in enumerate(results) if not isinstance(result, bytes)}
            results = [result if isinstance(result, bytes) else b"null" for result in results]
        for index, failure in outputs.oversized(results).items():
            failures[index], results[index] = failure, b"null"
        for error in failures.values():
            if isinstance(error, OloproofError):
                self.stop(error, error.exit_code)
        errors = {index: outputs.describe(error, self.redactor, self.root) for index, error in failures.items()}
        tokens = dict(outputs.tokens)
        outputs.tokens.clear()
        unredacted = self.redactor.blank_out(results)
        return Done(work.slot, results, errors, seconds, tokens, self.watch.news(), unredacted, split=split)


def _encoded(output: Any) -> bytes | Cells:
    return output if Cells in type(output).__mro__ else encode_output(output)


def _unbatched(result: bytes | BaseException, count: int) -> list[Any]:
    if isinstance(result, BaseException):
        return [result] * count
    items = msgspec.json.decode(result, type=list[msgspec.Raw]) if result.startswith(b"[") else None
    if items is not None and len(items) == count:
        return list(map(bytes, items))
    returned = "something that is not a list" if items is None else f"{len(items)} outputs"
    return [CallFailure("bad_output", "wrong length", f"it returned {returned} for {count} inputs")] * count


def _last_words(error: dict[str, str]) -> str:
    """The error, and the line of user code that raised it."""
    places = [line.strip() for line in error["traceback"].splitlines() if line.startswith('  File "')]
    where = next((place for place in reversed(places) if not place.startswith('File "/')), None)
    return f"{error['type']}: {error['message']}" + (f" ({where.replace('File ', 'in ')})" if where else "")


def _beat(board: Board, parent: int) -> None:
    while os.getppid() == parent:
        board.pulse[0], board.pulse[1] = monotonic(), process_time()
        sleep(0.02)
    _end()


def _end() -> NoReturn:
    """Takes along any process that user code started."""
    os.killpg(0, signal.SIGKILL)
    os._exit(1)


if __name__ == "__main__":
    faulthandler.enable()
    descriptors, sys.argv[1:] = sys.argv[1:], []
    Worker(*map(int, descriptors)).serve()
