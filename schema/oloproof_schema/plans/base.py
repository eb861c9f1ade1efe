"""What every plan has. A plan holds no clock, absolute path or secret, so its digest is the same anywhere."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from oloproof_schema.base import Digest, Model
from oloproof_schema.canonical import fingerprint


class Step(Model):
    kind: str
    id: str
    needs: list[str] = []
    summary: str
    """One line for reviewers. It never steers execution."""


class Calls(Model):
    system: int = 0
    judge: int = 0


class Input(Model):
    """Something that the plan reads.

    A `file` or folder is digested by its bytes, and the runtime checks it. A `spec` or `suite` is digested by
    its meaning, so comments and line endings do not count.
    """

    path: str
    kind: Literal["spec", "suite", "file"]
    digest: Digest


class Plan(Model):
    format: Literal[1] = 1
    kind: str
    project: str
    description: str | None = None
    inputs: list[Input]
    calls: Calls
    """The most that it makes when none fails."""
    hosts: list[str] = []
    secrets: list[str] = []
    steps: Sequence[Step]
    """In the order of execution."""

    @cached_property
    def digest(self) -> str:
        return fingerprint("plan", self.plain())
