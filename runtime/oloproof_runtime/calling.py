"""Calls a Job on every row of some chunks, and gathers the replies back into whole chunks."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from oloproof_runtime.calls.messages import Batch, Job
from oloproof_runtime.context import Context
from oloproof_schema.canonical import encode, join_lines
from oloproof_schema.evidence.run import Usage


@dataclass
class Questions:
    """One chunk to call on."""

    lines: list[bytes]
    known: dict[int, bytes] = field(default_factory=dict)
    """Answers in hand, by row. Those rows are not called."""
    reused: int = 0
    """How many of `known` an earlier run paid for."""


@dataclass
class Answers:
    chunk: int
    outputs: list[bytes]
    """Encoded, with null where the call failed."""
    errors: dict[int, dict[str, str]]
    waiting: int = 0

    def error_lines(self) -> bytes:
        lines = [b"null"] * len(self.outputs)
        for row, error in self.errors.items():
            lines[row] = encode(error)
        return join_lines(lines)


def call_chunks(context: Context, step: str, job: Job, chunks: Iterable[Questions], total: int) -> Iterator[Answers]:
    """Yields each chunk when it is whole, in any order. Progress, usage and `--resume` are taken care of."""
    caller, resumption = context.caller(job), context.resumption
    open_chunks: dict[int, Answers] = {}
    whole: deque[Answers] = deque()
    counts: Counter[str] = Counter()
    seconds = 0.0

    def key(chunk: int) -> str:
        # The same suite, saved another way, may be cut into other chunks.
        return f"{step}:{sum(context.table.sizes[:chunk])}"

    def batches() -> Iterator[Batch]:
        for chunk, questions in enumerate(chunks):
            size = len(questions.lines)
            resumed = resumption.answered(key(chunk)) if resumption else {}
            known = {row: line for row, line in resumed.items() if row < size} | questions.known
            counts.update(skipped=len(known), reused=questions.reused + len(known) - len(questions.known))
            answers = Answers(chunk, [b"null"] * size, {}, size - len(known))
            for row, line in known.items():
                answers.outputs[row] = line
            if not answers.waiting:
                whole.append(answers)
                continue
            open_chunks[chunk] = answers
            rows = [row for row in range(size) if row not in known] if known else list(range(size))
            yield Batch(chunk, rows, [questions.lines[row] for row in rows] if known else list(questions.lines))

    context.options.progress(step, 0, total)
    for reply in caller.call(batches(), total):
        answers, count = open_chunks[reply.chunk], len(reply.rows)
        if resumption:
            resumption.keep(step, key(reply.chunk), reply, caller.files)
        if reply.rows[-1] - reply.rows[0] + 1 == count:
            answers.outputs[reply.rows[0] : reply.rows[-1] + 1] = reply.outputs
        else:
            for row, line in zip(reply.rows, reply.outputs, strict=True):
                answers.outputs[row] = line
        answers.errors |= reply.errors
        answers.waiting -= count
        counts.update(reply.tokens, rows=count, calls=1 if job.batch_size else count)
        seconds += reply.seconds
        context.options.progress(step, counts["rows"] + counts["skipped"], total)
        if not answers.waiting:
            whole.append(open_chunks.pop(reply.chunk))
        while whole:
            yield whole.popleft()
    yield from whole
    context.options.progress(step, total, total)
    context.usage[step] = Usage(
        seconds=round(seconds, 6), **{k: counts[k] for k in Usage.model_fields if k != "seconds"}
    )
