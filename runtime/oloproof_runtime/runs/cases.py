"""Cases are what the steps of a run hand on: the table so far, and what each step learned in adding to it."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from oloproof_runtime.engine.calls import StepCalls
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.journal import Resumption
from oloproof_runtime.engine.workers.messages import Caller, Job
from oloproof_runtime.runs.stored import StoredRun, runs_of
from oloproof_schema.canonical import decode_lines
from oloproof_schema.cells import data_of
from oloproof_schema.errors import OloproofError
from oloproof_schema.runs.record import Confusion, Curve, Unfinished
from oloproof_schema.runs.suite import SuiteStep
from oloproof_schema.systems.spec import SystemSpec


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
    curves: list[Curve] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


@dataclass
class Opponent:
    run: StoredRun | None
    """None when the baseline is `latest`, and this is the first run."""


def load(job: Job, context: Context) -> Caller:
    """Code that will not load stands against earlier passes, as an interrupted run does."""
    try:
        return context.caller(job)
    except OloproofError:
        if context.options.checkpoint is None and runs_of(context.store, context.plan.owner):
            context.try_adding(lambda _: Unfinished())
        raise


def as_input(system: SystemSpec, suite: SuiteStep, lines: Sequence[bytes]) -> Sequence[bytes]:
    """A system that takes tables gets a frame, with what it must know of the whole suite."""
    if not system.takes_tables:
        return lines
    from oloproof_schema.frames import Frame

    if not isinstance(lines, Frame):
        # A null is a copy that is never called.
        values = decode_lines(data_of(lines))
        some = next((value for value in values if value is not None), None)
        lines = Frame.of([some if value is None else value for value in values])
    about = {"dtypes": {name: dtype.plain() for name, dtype in suite.dtypes.items()}}
    settings = {
        "classes": suite.classes or [],
        "threshold": system.threshold,
        "positive": system.positive,
    }
    return Frame(lines.fields, about | settings)
