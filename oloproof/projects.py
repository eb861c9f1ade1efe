"""This module finds the projects of a repository. A project is a folder with an `oloproof.yaml` or a drift spec."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath

from oloproof.git.repository import Repository
from oloproof_compiler.project import Sources, compile_project
from oloproof_compiler.runs.outline import owner_of
from oloproof_compiler.session import Session
from oloproof_files.paths import relative
from oloproof_schema.errors import InputError, Place
from oloproof_schema.names import CONFIG_NAME
from oloproof_schema.record import Owner

DRIFT_NAME = "drift.yaml"
SKIP_NAME = ".oloproof-skip"
"""A folder that holds this file is left out, with all beneath it."""
_TELLING = (CONFIG_NAME, DRIFT_NAME, SKIP_NAME)
_INSTALLED = {"site-packages", "dist-packages", "node_modules"}


def is_within(name: str, folder: str) -> bool:
    """Both are paths from one place."""
    return folder in (".", name) or name.startswith(f"{folder}/")


def project_holding(name: str, folders: Iterable[str]) -> str | None:
    """The innermost."""
    return max(
        (folder for folder in folders if is_within(name, folder)), key=lambda f: (f != ".", len(f)), default=None
    )


def projects_under(top: Path) -> list[str]:
    """By their paths from `top`, without those that git ignores."""
    names = Repository(top).files() if Repository.around(top) else _walked(top)
    present = (name for name in names if name.endswith(_TELLING) and os.path.lexists(top / name))
    return _projects_among(present, lambda name: (top / name).read_bytes())


def find_projects(top: Path) -> list[str]:
    if not (folders := projects_under(top)):
        hint = f"start one with `oloproof init`; what git ignores, and a folder with a {SKIP_NAME}, is left out"
        raise InputError("there is no project in or under this folder", hint, Place(os.path.relpath(top)))
    return folders


def _walked(top: Path) -> Iterator[str]:
    for parent, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name not in _INSTALLED]
        yield from (relative(Path(parent, name), top) for name in names)


def _projects_among(names: Iterable[str], read: Callable[[str], bytes]) -> list[str]:
    paths = [path for path in map(PurePosixPath, names) if _INSTALLED.isdisjoint(path.parts)]
    skipped = [str(path.parent) for path in paths if path.name == SKIP_NAME]
    folders = {
        str(path.parent)
        for path in paths
        # Other tools have a drift.yaml too. The text is only searched, so that a broken spec is still found.
        if path.name == CONFIG_NAME or (path.name == DRIFT_NAME and b"probes" in read(str(path)))
    }
    return sorted(folder for folder in folders if not any(is_within(folder, each) for each in skipped))


def removed_projects(top: Path, folders: list[str], ref: str) -> list[str]:
    """Those that were here when the branch left `ref`, and have not just moved. No gate holds them any more."""
    commit, here = Repository.needed_for_base(top).fork_point(ref), Repository(top)
    earlier_files = set(here.files(commit))

    def read_earlier(name: str) -> bytes:
        return here.run("cat-file", "blob", f"{commit}:./{name}")

    def has_moved(folder: str) -> bool:
        config = relative(top / folder / CONFIG_NAME, top)
        name = _project_name(top / config, read_earlier(config) if config in earlier_files else b"{}")
        return name in arrived and not any((top / folder / spec).exists() for spec in (CONFIG_NAME, DRIFT_NAME))

    earlier = _projects_among(earlier_files, read_earlier)
    arrived = {_project_name(top / folder / CONFIG_NAME) for folder in folders if folder not in earlier}
    return [folder for folder in earlier if folder not in folders and not has_moved(folder)]


def _project_name(config: Path, content: bytes | None = None) -> str:
    """Empty if the spec cannot be read. Its own command says why."""
    given = {config: content.decode("utf-8-sig", "replace")} if content else {}
    document = Session(config.parent, given=given).load(config)
    return owner_of(document).project if document else ""


def refuse_namesakes(top: Path, folders: Iterable[str]) -> None:
    """In one store, a run of either would count for the other."""
    seen: dict[Owner, str] = {}
    for folder in folders:
        for owner in _owners(top / folder):
            if seen.setdefault(owner, folder) != folder:
                message = f"`{seen[owner]}` and `{folder}` are both the project `{owner.project}`, and share a store"
                hint = f"give each its own `project`, or leave one out with an empty file {SKIP_NAME} in its folder"
                raise InputError(message, hint)


def _owners(root: Path) -> Iterator[Owner]:
    if name := _project_name(root / CONFIG_NAME):
        yield Owner(name, CONFIG_NAME)
    if (root / DRIFT_NAME).exists():
        yield from (plan.owner for plan in compile_project(Sources(root / CONFIG_NAME), ["drift"]).plans.values())
