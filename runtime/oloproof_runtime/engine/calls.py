"""This module calls a Job on every row of some chunks, and gathers the replies back into whole chunks."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from time import monotonic

import zstandard

from oloproof_runtime.engine.context import Context
from oloproof_runtime.engine.journal import Resumption
from oloproof_runtime.engine.spool import Held, Spool
from oloproof_runtime.engine.workers.messages import Batch, Cost, Job, Reply, Touches
from oloproof_schema.canonical import encode, join_lines
from oloproof_schema.cells import Cells, Lines, joined_cells, take
from oloproof_schema.runs.record import Usage

_PACE_AFTER_S = 2


@dataclass
class Questions:
    """One chunk to call on."""

    lines: Sequence[bytes]
    known: dict[int, Held] = field(default_factory=dict)
    """Answers in hand, by row. Those rows are not called."""
    reused: int = 0
    """How many of `known` an earlier run paid for."""
    afresh: Collection[int] = ()
    """Rows whose question may not be the one that an interrupted run asked."""
    costs: dict[int, Cost] = field(default_factory=dict)
    """Of the answers in hand."""


@dataclass
class Answers:
    chunk: int
    held: list[Held]
    errors: dict[int, dict[str, str]]
    spool: Spool
    waiting: int = 0
    unredacted: dict[int, bytes] = field(default_factory=dict)
    """Compressed, by row."""
    costs: dict[int, Cost] = field(default_factory=dict)
    frames: dict[int, Cells] = field(default_factory=dict)
    """Answers that came as arrays, by their first row. They are not in `held`."""

    def pieces(self, most_bytes: int) -> Iterable[Sequence[bytes]]:
        """All the outputs in order, as arrays if every one came so."""
        if sum(map(len, self.frames.values())) == len(self.held):
            return [joined_cells([self.frames[start] for start in sorted(self.frames)])]
        while self.frames:
            start, cells = self.frames.popitem()
            self.held[start : start + len(cells)] = cells.lines
        return self.spool.pieces(self.held, most_bytes)

    @property
    def outputs(self) -> Iterator[bytes]:
        """Encoded, with null where the call failed."""
        return chain.from_iterable(self.pieces(1_000_000))

    def add(self, reply: Reply) -> None:
        rows = reply.rows
        if rows[-1] - rows[0] + 1 != len(rows):
            for row, line in zip(rows, self.spool.hold(list(reply.outputs)), strict=True):
                self.held[row] = line
        elif isinstance(reply.outputs, Cells):
            self.frames[rows[0]] = reply.outputs
        else:
            self.held[rows[0] : rows[-1] + 1] = self.spool.hold(list(reply.outputs))
        self.errors |= reply.errors
        self.costs.update(zip(rows, reply.costs, strict=False))
        self.keep_unredacted(reply.unredacted)
        self.waiting -= len(rows)

    def keep_unredacted(self, lines: dict[int, bytes]) -> None:
        self.unredacted |= {row: zstandard.compress(line, level=1) for row, line in lines.items()}

    def error_lines(self) -> bytes:
        if not self.errors:
            return Lines.nulls(len(self.held)).data
        lines = [b"null"] * len(self.held)
        for row, error in self.errors.items():
            lines[row] = encode(error)
        return join_lines(lines)


@dataclass
class StepCalls:
    """The calls of one step. Progress, usage and `--resume` are taken care of."""

    context: Context
    step: str
    job: Job
    resumption: Resumption | None = None
    usage: Usage = field(default_factory=Usage)
    asked_again: int = 0
    watch_pace: Callable[[float], None] | None = None
    """Is told once, when the pace is plain, how many more seconds it will take."""

    @property
    def touches(self) -> Touches:
        """Of the job, in this attempt or an interrupted one."""
        touches = Touches()
        if self.resumption:
            touches.add(self.resumption.touches[self.step])
        touches.add(self.context.caller(self.job).touches)
        return touches

    def answers(self, chunks: Iterable[Questions], sizes: list[int]) -> Iterator[Answers]:
        """Yields each chunk when it is whole, in any order."""
        step, total, resumption = self.step, sum(sizes), self.resumption
        caller, progress = self.context.caller(self.job), self.context.options.progress
        spool = self.context.spool
        open_chunks: dict[int, Answers] = {}
        whole: deque[Answers] = deque()
        counts: Counter[str] = Counter(asked_again=self.asked_again)
        seconds, began = 0.0, monotonic()

        def key(chunk: int) -> str:
            # The same suite, saved another way, may be cut into other chunks.
            return f"{step}:{sum(sizes[:chunk])}"

        def batches() -> Iterator[Batch]:
            for chunk, questions in enumerate(chunks):
                size, afresh = len(questions.lines), set(questions.afresh)
                resumed = resumption.answered(key(chunk)) if resumption else {}
                known = {
                    row: line for row, line in resumed.items() if row < size and row not in afresh
                } | questions.known
                counts.update(skipped=len(known), reused=questions.reused + len(known) - len(questions.known))
                answers = Answers(chunk, [b"null"] * size, {}, spool, size - len(known))
                answers.costs = (resumption.costs.pop(key(chunk), {}) if resumption else {}) | questions.costs
                for row, line in known.items():
                    answers.held[row] = line
                if not answers.waiting:
                    whole.append(answers)
                    continue
                open_chunks[chunk] = answers
                rows = [row for row in range(size) if row not in known] if known else range(size)
                lines = take(questions.lines, rows) if known else questions.lines
                yield Batch(chunk, rows, lines if self.job.takes_cells else list(lines))

        progress(step, 0, total)
        for reply in caller.call(batches(), total):
            answers, count = open_chunks[reply.chunk], len(reply.rows)
            if resumption:
                resumption.keep(step, key(reply.chunk), reply)
            answers.add(reply)
            counts.update(reply.tokens, rows=count, calls=1 if self.job.batch_size else count)
            seconds += reply.seconds
            progress(step, counts["rows"] + counts["skipped"], total)
            if self.watch_pace and (taken := monotonic() - began) > _PACE_AFTER_S:
                self.watch_pace(taken * (total - counts["rows"] - counts["skipped"]) / counts["rows"])
                self.watch_pace = None
            if not answers.waiting:
                whole.append(open_chunks.pop(reply.chunk))
            while whole:
                yield whole.popleft()
        yield from whole
        progress(step, total, total)
        self.usage = Usage(seconds=round(seconds, 6), **{k: counts[k] for k in Usage.model_fields if k != "seconds"})
