"""This module chooses the projects that a workflow runs. One is left out only when its evidence is known to hold."""

import os
from functools import cache
from pathlib import Path, PurePosixPath

from oloproof.ci.reach import PROSE, path_digest
from oloproof.git.repository import Repository
from oloproof.projects import is_within, project_holding, removed_projects
from oloproof_files.paths import relative
from oloproof_files.project_files import ProjectFiles
from oloproof_runtime.engine.store import Store
from oloproof_schema.base import Model
from oloproof_schema.ci.record import GatedCommit
from oloproof_schema.errors import listed


class Choice(Model):
    folder: str
    runs: bool
    reason: str


class Selection(Model):
    choices: list[Choice]
    removed: list[str] = []

    @property
    def chosen(self) -> list[str]:
        return [choice.folder for choice in self.choices if choice.runs]


def for_pull_request(repository: Repository, folders: list[str], base: str, store: Store) -> Selection:
    """The branch is also held against the commit of the evidence, since the base may not have been gated yet."""
    newest = {stored.record.path: stored.record for stored in store.records(GatedCommit)}
    fork_point = repository.fork_point(base)

    @cache
    def changed_since(commit: str) -> set[str]:
        return set(repository.differences(commit)[0])

    def choose(folder: str) -> Choice:
        gated = newest.get(folder)
        if not gated:
            reason = "It has no evidence yet."
        elif not repository.commit(gated.commit):
            reason = f"Its evidence is of {gated.commit[:12]}, which is not in this clone."
        elif touching := _touching(
            changed_since(fork_point) | changed_since(gated.commit), gated, folders, repository.top
        ):
            reason = f"{listed(touching, 3)} changed."
        elif gated.exit_code:
            reason = f"It did not pass at {gated.commit[:12]} (exit {gated.exit_code})."
        else:
            reason = f"Not touched, so it keeps the evidence of {gated.commit[:12]}."
            return Choice(folder=folder, runs=False, reason=reason)
        return Choice(folder=folder, runs=True, reason=reason)

    return Selection(choices=list(map(choose, folders)), removed=removed_projects(repository.top, folders, base))


def _touching(changed: set[str], gated: GatedCommit, folders: list[str], top: Path) -> list[str]:
    root, uses = top / gated.path, set(gated.uses)
    is_ignored = ProjectFiles(root, gated.ignore, ()).is_ignored

    def touches(name: str) -> bool:
        holder = project_holding(name, [*folders, *gated.apart])
        is_used = any(path_digest(str(path)) in uses for path in (PurePosixPath(name), *PurePosixPath(name).parents))
        if is_used or holder == gated.path or (is_within(name, ".github") and "oloproof" in name):
            return True
        return not (holder in gated.apart or PROSE.fullmatch(name) or is_ignored(relative(top / name, root)))

    # A name that is not UTF-8 could not be written as JSON.
    return [os.fsencode(name).decode(errors="replace") for name in sorted(filter(touches, changed))]
