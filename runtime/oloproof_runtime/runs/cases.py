"""Cases are what the steps of a run hand on: the table so far, and what each step learned in adding to it."""

from contextlib import ExitStack
from dataclasses import dataclass

from oloproof_runtime.engine.calls import StepCalls
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.journal import Resumption
from oloproof_runtime.engine.workers.messages import Caller, Job
from oloproof_runtime.runs.stored import StoredRun, runs_of
from oloproof_schema.errors import OloproofError
from oloproof_schema.runs.record import Confusion, Unfinished


@dataclass
class Worked:
    columns: Columns
    resumption: Resumption

    @staticmethod
    def from_needs(needs: Needs) -> "Worked":
        """With the columns of every step that is needed, and room for more."""
        parts = list(needs.all(Worked).values())
        return Worked(Columns(parts[0].columns.store, *(part.columns for part in parts)), parts[0].resumption)


@dataclass
class ReadSuite(Worked):
    duplicates: int


@dataclass
class Copied(Worked):
    scratch: ExitStack
    """Holds the copies' files, until the call on them closes it."""


@dataclass
class Called(Worked):
    calls: StepCalls | None = None
    """None when the step ran no code of the user's and asked no service."""


@dataclass
class Outputs(Called):
    reused: StoredRun | None = None


@dataclass
class Scores(Called):
    confusion: Confusion | None = None


def load(job: Job, context: Context) -> Caller:
    """Code that will not load stands against earlier passes, as an interrupted run does."""
    try:
        return context.caller(job)
    except OloproofError:
        if context.options.checkpoint is None and runs_of(context.store, context.plan.owner):
            context.try_adding(lambda _: Unfinished())
        raise
