"""This module puts a site's files in a folder, replacing only what an earlier site put there.

A manifest names a file before the file appears, and until after it has gone. So a kill at any point leaves whole
files, all of them known, and the next site takes the folder over.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from oloproof_files.paths import locked, write_whole
from oloproof_schema.errors import InputError, Place, listed
from oloproof_schema.names import SITE_MANIFEST

_HEADER = "The files that `oloproof site` wrote here, and may replace or remove:"
_STAGING = ".oloproof-staging"
# What a Pages branch or a file manager keeps beside a site. These are left alone.
_NEIGHBOURS = {".git", ".nojekyll", "CNAME", ".DS_Store"}


def write_site(folder: Path, files: Iterable[tuple[str, bytes]]) -> int:
    """How many files the site has. If `files` raises, the folder stays as it was."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, not a folder", "give --out a new or empty folder", Place(str(folder)))
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    staging = folder / _STAGING
    with locked(folder):
        old = _own_files(folder)
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            names, staged = _stage(folder, old, files)
            _list(folder, old | names)
            for name, path in staged.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                path.replace(folder / name)
            _remove(folder, old - names)
            _list(folder, names)
        finally:
            shutil.rmtree(staging)
            if is_new and not os.listdir(folder):
                folder.rmdir()
    return len(names)


def _stage(folder: Path, old: set[str], files: Iterable[tuple[str, bytes]]) -> tuple[set[str], dict[str, Path]]:
    """Every name, and where those that changed are waiting."""
    names, staged = set(), dict[str, Path]()
    for name, data in files:
        names.add(name)
        if name not in old or (folder / name).read_bytes() != data:
            staged[name] = folder / _STAGING / str(len(names))
            staged[name].write_bytes(data)
    return names, staged


def _walk(folder: Path, prefix: str = "") -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is a plain file. A link is never followed."""
    for entry in os.scandir(folder):
        if entry.name in _NEIGHBOURS or (entry.name == _STAGING and entry.is_dir(follow_symlinks=False)):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(Path(entry.path), f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, entry.is_file(follow_symlinks=False)


def _own_files(folder: Path) -> set[str]:
    lines = (
        (folder / SITE_MANIFEST).read_text("utf-8", "replace").splitlines()
        if (folder / SITE_MANIFEST).is_file()
        else []
    )
    known = {SITE_MANIFEST, *lines[1:]} if lines[:1] == [_HEADER] else set()
    own, others = set(), []
    for name, is_plain in _walk(folder):
        if is_plain and name in known:
            own.add(name)
        else:
            others.append(name)
            # The folder may be someone's whole home.
            if len(others) == 3:
                break
    if others:
        message = f"this folder holds files that `oloproof site` did not write, such as {listed(sorted(others))}"
        raise InputError(message, "give --out a new or empty folder, or move them away", Place(str(folder)))
    return own - {SITE_MANIFEST}


def _list(folder: Path, names: set[str]) -> None:
    waiting = folder / _STAGING / SITE_MANIFEST
    write_whole(waiting, "\n".join([_HEADER, *sorted(names), ""]).encode())
    waiting.replace(folder / SITE_MANIFEST)


def _remove(folder: Path, names: set[str]) -> None:
    for name in names:
        (folder / name).unlink()
    for emptied in sorted({parent for name in names for parent in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (folder / emptied).rmdir()
