"""Cases are what the steps of a run hand on: the table so far, and what each step learned in adding to it."""

import os
from contextlib import ExitStack
from dataclasses import dataclass

from oloproof_files.media import MediaFiles
from oloproof_runtime.engine.calls import StepCalls
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Needs
from oloproof_runtime.engine.journal import Resumption
from oloproof_runtime.engine.workers.stamps import CHANGED_MIDWAY, digests_of
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Confusion, Run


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
class Copied(Worked):
    scratch: ExitStack
    """Holds the copies' files, until the call on them closes it."""


@dataclass
class Called(Worked):
    calls: StepCalls | None = None
    """None when the step ran no code of the user's and asked no service."""


@dataclass
class Outputs(Called):
    reused: Run | None = None


@dataclass
class Scores(Called):
    confusion: Confusion | None = None


def own_files(calls: StepCalls | None, columns: Columns) -> dict[str, str]:
    """The digests of what the code read. The files that cases name belong to the suite instead."""
    if calls is None:
        return {}
    context, stamps = calls.context, calls.stamps
    media = MediaFiles.of(context.plan_as(RunPlan).suite.dataset, context.root)
    for chunk in columns.values("files") if stamps else ():
        for name in {name for files in filter(None, chunk) for name in files}:
            stamps.pop(os.path.relpath(os.path.join(media.folder_of(name), name), context.root), None)
    # One that was first written during the run, and again after it was read, is a subprocess's scratch file.
    scratch = {name for name, stamp in stamps.items() if stamp and stamp[0] / 1e9 > context.started}
    digests = digests_of(context.root, stamps)
    return {name: digest for name, digest in digests.items() if digest != CHANGED_MIDWAY or name not in scratch}
