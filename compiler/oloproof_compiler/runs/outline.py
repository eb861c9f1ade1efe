"""An outline is the little of `oloproof.yaml` that commands on stored runs need. It takes no model or policy."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from oloproof_compiler.document import Document
from oloproof_compiler.session import Session
from oloproof_compiler.survey import dataset_of
from oloproof_files.bulk import collector_paused
from oloproof_files.suite import Suite
from oloproof_schema.errors import InputError
from oloproof_schema.record import Owner
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.runs.spec import ProjectSpec
from oloproof_schema.runs.suite import DatasetSpec


def apply_overrides(
    session: Session, overrides: Sequence[str], config: Document | None, release: Document | None
) -> None:
    """Each `--set` goes to the spec that has its key."""
    for assignment in overrides:
        key = assignment.partition("=")[0].partition(".")[0]
        document = release if key in PolicySpec.model_fields.keys() - ProjectSpec.model_fields.keys() else config
        try:
            if document:
                document.override(assignment)
        except InputError as error:
            session.problems += error.diagnostics


def owner_of(config: Document) -> Owner:
    project = config.get("project")
    return Owner(project if isinstance(project, str) else "", config.path.name)


@dataclass
class Outline:
    """Where there is no spec, as in a job that holds only the store, nothing is known."""

    path: Path
    overrides: Sequence[str] = ()

    @cached_property
    def _document(self) -> Document | None:
        if not self.path.exists():
            return None
        session = Session(self.path.absolute().parent)
        apply_overrides(session, self.overrides, document := session.load(self.path), None)
        return session.checked(document)

    @property
    def owner(self) -> Owner:
        return owner_of(self._document) if self._document else Owner()

    @property
    def directions(self) -> dict[str, str]:
        written = self._document.get("evaluators") if self._document else None
        evaluators = [each for each in written if isinstance(each, dict)] if isinstance(written, list) else []
        return {
            str(e.get("criterion", e.get("type"))): e["direction"]
            for e in evaluators
            if e.get("direction") in ("higher", "lower")
        }

    def suite_digest(self) -> str | None:
        dataset = self._document and self._document.salvage(DatasetSpec | str, "dataset")
        if not (self._document and dataset):
            return None
        suite = Suite(dataset_of(self._document, dataset), self.path.absolute().parent)
        if not suite.file.path.exists():
            return None
        with collector_paused():
            deque(suite, maxlen=0)
        return suite.digest
