"""Brings the workflows up to date, and loses no edit to them."""

from dataclasses import dataclass, field
from pathlib import Path

from oloproof.ci.settings import SETTINGS, Settings
from oloproof_files.paths import write_named
from oloproof_schema.canonical import digest_bytes, pretty
from oloproof_schema.errors import InputError, listed


@dataclass
class Update:
    changed: list[str] = field(default_factory=list)
    behind: list[str] = field(default_factory=list)
    """Files that were edited, and would now be written differently."""


def text_digest(data: bytes) -> str:
    """A checkout's line endings are no edit."""
    return digest_bytes(data.replace(b"\r\n", b"\n"))


def update_files(top: Path, files: dict[str, bytes], settings: Settings) -> Update:
    """Writes nothing if a file in the way is not known to be ours, as the rest might not work with it."""
    present = {name: text_digest((top / name).read_bytes()) for name in files if (top / name).exists()}
    wanted = {name: text_digest(data) for name, data in files.items()}
    differing = [name for name in files if present.get(name) != wanted[name]]
    if foreign := [name for name in differing if name in present and name not in settings.written]:
        hint = "they were edited, or are not Oloproof's; move them away, run this again, and repeat your edits"
        raise InputError(f"{listed(foreign)} would be overwritten", hint)
    edited = {
        name: settings.written[name]
        for name in differing
        if present.get(name) not in (None, settings.written.get(name))
    }
    remembered = pretty(settings.model_copy(update={"written": wanted | edited}).plain()).encode()
    writes = {name: files[name] for name in differing if name not in edited}
    if not (top / SETTINGS).exists() or text_digest((top / SETTINGS).read_bytes()) != text_digest(remembered):
        writes[SETTINGS] = remembered
    for name, data in writes.items():
        write_named(top / name, data)
    return Update(list(writes), [name for name in edited if edited[name] != wanted[name]])
