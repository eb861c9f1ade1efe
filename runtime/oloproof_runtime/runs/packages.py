"""This module reads the versions of installed packages from the names of their folders, which is quick."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_METADATA = re.compile(r"([^-]+)-([^-]+)(?:-py.*)?\.(?:dist|egg)-info")


def _installed(folder: str) -> dict[str, tuple[str, Path]]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    found = (match for name in names if (match := _METADATA.fullmatch(name)))
    return {match[1].lower().replace(".", "_"): (match[2], Path(folder, match[0])) for match in found}


def packages_behind(modules: dict[str, str]) -> dict[str, str]:
    """`modules` has the folder from which each top-level module came."""
    versions = {}
    for folder in set(modules.values()):
        here, installed = {name for name in modules if modules[name] == folder}, _installed(folder)
        otherwise_named = [name.encode() for name in here if name.lower() not in installed]
        for package, (version, metadata) in installed.items():
            if package in map(str.lower, here) or (otherwise_named and _provides(metadata, otherwise_named)):
                versions[package] = version
    return versions


def _provides(metadata: Path, modules: list[bytes]) -> bool:
    with suppress(OSError):
        return re.search(rb"\n(?:%b)[/.]" % b"|".join(modules), b"\n" + (metadata / "RECORD").read_bytes()) is not None
    return False


def versions_now(packages: Mapping[str, str], root: Path) -> dict[str, str]:
    """One that is not installed has not changed: a job that only gates need not have it."""
    versions = dict(packages)
    for folder in reversed([str(root), *sys.path]) if packages else ():
        versions |= {name: version for name, (version, _) in _installed(folder).items() if name in packages}
    return versions
