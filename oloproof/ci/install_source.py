"""This module works out where a workflow installs Oloproof from.

It is never a package name, which would fetch another project.
"""

import os
import re
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlsplit

from oloproof.git.repository import Repository
from oloproof_files.paths import relative
from oloproof_schema.canonical import decode
from oloproof_schema.errors import InputError

_NAME_ONE = "name a source, as in `--install-from git+https://HOST/OWNER/REPOSITORY@COMMIT`"
_SCP_STYLE = re.compile(r"([\w.-]+@[\w.-]+):/?(.+)")


@dataclass(frozen=True)
class InstallSource:
    requirement: str
    """What pip is given, at the top of the repository."""
    caveat: str | None = None
    """Why a runner may not be able to reach it."""


def named_source(text: str, top: Path) -> InstallSource:
    if "://" not in text:
        if not os.path.exists(text):
            raise InputError("--install-from takes a URL or an existing path, and never a package name", _NAME_ONE)
        return _local(Path(text).resolve(), top)
    if not re.fullmatch(r"(git\+)?(https?|ssh|file)://[^\s\[\]]+", text):
        raise InputError("--install-from is not a URL that pip can install", _NAME_ONE)
    if _without_credentials(text) != text:
        hint = "leave out the user, password and query; give the runner its access in the set-up action"
        raise InputError("--install-from may hold credentials, which would be committed", hint)
    return _remote(text)


def remembered_source(requirement: str, top: Path) -> InstallSource:
    return named_source(requirement if "://" in requirement else str(top / requirement), top)


def installed_source(top: Path) -> InstallSource:
    """From the note that pip and uv leave on an installation from a URL or a path."""
    origin = decode(distribution("oloproof-gate").read_text("direct_url.json") or "{}")
    if "url" not in origin:
        raise InputError("this installation does not record where it came from", _NAME_ONE)
    url, commit = origin["url"], origin.get("vcs_info", {}).get("commit_id")
    fragment = f"#subdirectory={origin['subdirectory']}" if origin.get("subdirectory") else ""
    if url.startswith("file:"):
        path = Path(unquote(urlsplit(url).path)).resolve()
        if upstream := _upstream(path, commit):
            url, commit = upstream
        elif not commit:
            return _local(path, top)
    address = _without_credentials(url)
    source = _remote((f"git+{address}@{commit}" if commit else address) + fragment)
    if address != url:
        return InstallSource(source.requirement, "its credentials were left out, so the runner needs its own")
    return source


def _upstream(path: Path, commit: str | None) -> tuple[str, str | None] | None:
    """The address that a local clone came from, which a runner can reach too."""
    clone = Repository.around(path)
    url = clone.ask("remote", "get-url", "origin") if clone and clone.top == path else None
    if url and (scp_style := _SCP_STYLE.fullmatch(url)):
        url = f"ssh://{scp_style[1]}/{scp_style[2]}"
    if clone and url and url.startswith(("https://", "http://", "ssh://")):
        return url, commit or clone.commit("HEAD")
    return None


def _local(path: Path, top: Path) -> InstallSource:
    if path.is_relative_to(top):
        is_empty = path.is_dir() and not (path / "pyproject.toml").exists()
        return InstallSource(f"./{relative(path, top)}", "that folder has no pyproject.toml" if is_empty else None)
    return InstallSource(str(path), "it is a path on this machine")


def _remote(url: str) -> InstallSource:
    caveats = {"file": "it is a path on this machine", "ssh": "it needs an SSH key"}
    return InstallSource(url, caveats.get(url.removeprefix("git+").partition(":")[0]))


def _without_credentials(url: str) -> str:
    """SSH needs its user name, which is no secret."""
    user = "" if "ssh://" not in url else r"\2@"
    bare = re.sub(r"^([^/]*//)([^/:@]*)[^/]*@", rf"\1{user}", url)
    return re.sub(r"\?[^#]*", "", bare)
