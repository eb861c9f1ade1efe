"""This module works out how far into its repository a project reached, from what its runs were seen to use."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from oloproof.ci.dependencies import dependency_file
from oloproof.git.repository import Repository
from oloproof.projects import find_projects, is_within, project_holding
from oloproof_compiler.project import Compilation
from oloproof_files.media import MediaFiles
from oloproof_files.paths import relative
from oloproof_runtime.engine.store import Store
from oloproof_schema.canonical import decode, fingerprint
from oloproof_schema.ci.record import GatedCommit
from oloproof_schema.runs.plan import RunPlan, read_plan
from oloproof_schema.runs.record import Run

# Narrower than what a run leaves unwatched: a Makefile or a hidden file may well steer a runner's set-up.
PROSE = re.compile(r".*\.(md|rst|adoc)|(.*/)?(licen[cs]e(\.txt)?|codeowners)", re.IGNORECASE | re.DOTALL)
_CODE = re.compile(r".*(\.(py|sh|r|js|toml|cfg|ini|ya?ml)|requirements[^/]*\.txt|makefile)", re.IGNORECASE | re.DOTALL)


def path_digest(name: str) -> str:
    return fingerprint("path", name)


def gated_commit(
    repository: Repository, commit: str, project: Compilation, store: Store, runs: list[Run], exit_code: int
) -> GatedCommit:
    top, root = repository.top, project.root.resolve()
    folder, projects, tracked = relative(root, top), find_projects(top), set(repository.files(commit))
    names = [*project.digests, *(name for run in runs for name in _used_by(run, store, root))]
    used = {*_in_repository((root / name for name in names), top), *_installed_from(runs, store, top, tracked)}
    used |= {dependency_file(top, folder)} - {""}
    made = {name for name in used if _is_untracked(top, name, tracked)}
    # What git does not hold comes from the set-up, of which any shared script may be part.
    holders = {folder, None, *(other for other in projects if is_within(folder, other))} if made else {folder}
    sources = used | {name for name in tracked if project_holding(name, projects) in holders}
    # Native code and child processes read unseen, so what the code spells out counts as used.
    code = {name: (top / name).read_bytes() for name in sources if _CODE.fullmatch(name) and (top / name).is_file()}
    used |= _documents_named(code, tracked)
    outside = {name for name in used if project_holding(name, projects) != folder}
    is_unwatched = not runs and any(name.endswith(".py") for name in project.digests)
    # Outside its folder, such a file may have been made by anything, from anything.
    if is_unwatched or made & outside:
        outside.add(".")
    apart = [
        other
        for other in projects
        if not is_within(folder, other)
        and not any(is_within(name, other) or is_within(other, name) for name in outside)
        and not _is_named(other, code.values())
    ]
    plan = project.plans.get("run")
    owner = next(iter(project.plans.values())).owner
    return GatedCommit(
        project=owner.project,
        spec=owner.spec,
        path=folder,
        commit=commit,
        exit_code=exit_code,
        uses=sorted(map(path_digest, outside)),
        apart=apart,
        ignore=[glob for glob in plan.system.ignore if glob.startswith("../")] if isinstance(plan, RunPlan) else [],
    )


def _is_untracked(top: Path, name: str, tracked: set[str]) -> bool:
    return name not in tracked and (top / name).exists() and not any(is_within(each, name) for each in tracked)


def _used_by(run: Run, store: Store, root: Path) -> Iterator[str]:
    footprint = run.footprint_in(store)
    yield from (*footprint.files, *footprint.watched, *footprint.listed, *footprint.sought, *run.evaluator_files)
    media = MediaFiles.of(read_plan(store, run.plan).suite.dataset, root)
    named = store.column(run.table, "files") if "files" in run.table.columns else []
    yield from {os.path.dirname(media.folder_of(name) / name) for files in filter(None, named) for name in files}


def _in_repository(paths: Iterable[Path], top: Path) -> Iterator[str]:
    """A link counts, and so does what it leads to."""
    for path in paths:
        yield from (
            relative(form, top) for form in (Path(os.path.abspath(path)), path.resolve()) if form.is_relative_to(top)
        )


def _installed_from(runs: list[Run], store: Store, top: Path, tracked: set[str]) -> Iterator[str]:
    """The sources of the imported packages that pip copied out of this repository."""
    footprints = [run.footprint_in(store) for run in runs]
    for name in {name for each in footprints for name in (*each.packages, *each.evaluator_packages)}:
        with suppress(PackageNotFoundError):
            package = distribution(name)
            url = urlsplit(decode(package.read_text("direct_url.json") or "{}").get("url", ""))
            if url.scheme == "file" and (source := Path(unquote(url.path)).resolve()).is_relative_to(top):
                copies, folder = {file.name for file in package.files or ()}, relative(source, top)
                endings = tuple(f"/{file}" for file in package.files or ())
                candidates = (each for each in tracked if is_within(each, folder) and os.path.basename(each) in copies)
                yield from (each for each in candidates if f"/{each}".endswith(endings))
                yield from tracked & {folder, relative(source / "pyproject.toml", top)}


def _documents_named(code: dict[str, bytes], tracked: set[str]) -> set[str]:
    """A package's metadata names its README, which steers nothing."""
    text = b"\n".join(content for name, content in code.items() if not name.endswith((".toml", ".cfg")))
    return {name for name in tracked if PROSE.fullmatch(name) and os.fsencode(os.path.basename(name)) in text}


def _is_named(folder: str, code: Iterable[bytes]) -> bool:
    """As part of a path, in quotes or in an import."""
    name = re.escape(os.fsencode(os.path.basename(folder)))
    forms = (rb"\b%b/", rb"""[/"']%b(?![\w.-])""", rb"\b(?:import|from)\s+(?:[\w.]+\s+import\s+|[\w.]*\.)?%b\b")
    return any(map(re.compile(b"|".join(form % name for form in forms)).search, code))
