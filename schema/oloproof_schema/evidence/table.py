"""Per-case evidence: named columns, each stored as chunks of JSON Lines with one line for each case.

| Column | Each line |
|---|---|
| `id`, `input`, `expected`, `metadata`, `group` | That part of the case |
| `files` | `{name: digest}` of the media files that the input names, or null |
| `output`, `error` | The system's output and null, or null and a CallError |
| `score:METRIC` | A number, `"missing:CAUSE"` or `"excluded:CAUSE"` |
| `note:METRIC` | A judge's or a `python` evaluator's words or CallError, or null |
| `input@COPIES`, `output@COPIES`, `error@COPIES` | The same, for perturbed copies; null where nothing changed |
| `image@COPIES` | `{original, copy}`, the digests of two stored PNG thumbnails, or null for most cases |
| `judge:METRIC` | The digest that identifies the judge |
"""

from typing import Literal, TypedDict

from oloproof_schema.base import Digest, Model

MISSING = "missing:"
EXCLUDED = "excluded:"

Score = int | float | str


class CallError(TypedDict):
    kind: Literal["exception", "exit", "crash", "timeout", "unreachable", "http_error", "bad_output", "not_recorded"]
    type: str
    """The exception's class, the signal or the HTTP status. Unlike the message, it holds no case content."""
    message: str
    traceback: str


class Table(Model):
    sizes: list[int]
    """How many cases each chunk holds, in every column."""
    columns: dict[str, list[Digest]]
    attachments: list[Digest] = []
    """Objects that cells refer to, such as images."""

    @property
    def cases(self) -> int:
        return sum(self.sizes)

    def objects(self) -> list[str]:
        return [*(digest for chunks in self.columns.values() for digest in chunks), *self.attachments]

    def public_objects(self) -> list[str]:
        """Those that hold ids and scores, and none of the cases' content."""
        return [
            digest
            for name, chunks in self.columns.items()
            if name == "id" or name.startswith("score:")
            for digest in chunks
        ]


def score_column(metric: str) -> str:
    return f"score:{metric}"


def note_column(metric: str) -> str:
    return f"note:{metric}"


def copy_column(column: str, copies: str | None) -> str:
    return f"{column}@{copies}" if copies else column
