"""This module defines what every plan has.

A plan holds no clock, absolute path or secret, so its digest is the same anywhere.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, TypeVar

from pydantic import Field, SerializeAsAny

from oloproof_schema.base import Digest, Model
from oloproof_schema.canonical import fingerprint
from oloproof_schema.record import Owner


class Step(Model):
    kind: str
    id: str
    needs: list[str] = []
    """The steps whose values it is given."""
    summary: str
    """One line for reviewers. It never steers execution."""


S = TypeVar("S", bound=Step)


class Calls(Model):
    system: int = 0
    judge: int = 0


class Input(Model):
    """Something that the plan reads.

    A `file` or folder is digested by its bytes, and the runtime checks it. A `spec` or `suite` is digested by
    its meaning, so comments and line endings do not count. A `named` file is one that `system.config` names: only
    a run can tell whether the system reads it or writes it.
    """

    path: str
    kind: Literal["spec", "suite", "file", "named"]
    digest: Digest


class Plan(Model):
    format: Literal[1] = 1
    kind: str
    project: str
    spec_file: str = ""
    description: str | None = None
    inputs: list[Input] = []
    calls: Calls = Field(default_factory=Calls)
    """The most that it makes when none fails."""
    hosts: list[str] = []
    secrets: list[str] = []
    steps: Sequence[SerializeAsAny[Step]]
    """In the order of execution. The last one's value is the result."""

    @property
    def owner(self) -> Owner:
        return Owner(self.project, self.spec_file)

    @property
    def digests(self) -> dict[str, str]:
        return {item.path: item.digest for item in self.inputs}

    def steps_of(self, step_type: type[S]) -> list[S]:
        return [step for step in self.steps if isinstance(step, step_type)]

    @cached_property
    def digest(self) -> str:
        return fingerprint("plan", self.plain())


def plan_for(kind: str, owner: Owner, steps: Sequence[Step]) -> Plan:
    """One that works from the store, and so has no inputs or calls of its own."""
    return Plan(kind=kind, project=owner.project, spec_file=owner.spec, steps=steps)
