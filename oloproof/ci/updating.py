"""This module brings the workflows up to date, and loses no edit to them."""

from dataclasses import dataclass
from pathlib import Path

from oloproof.ci.settings import SETTINGS, Settings, read_settings
from oloproof_files.paths import write_named
from oloproof_schema.canonical import digest_bytes, pretty
from oloproof_schema.errors import InputError, listed

REDO_EDITS = "move what you edited away, run this again, and repeat the edits"


@dataclass
class Update:
    changed: list[str]
    behind: list[str]
    """Files that were edited, and would now be written differently."""


def text_digest(data: bytes) -> str:
    """A checkout's line endings are no edit."""
    return digest_bytes(data.replace(b"\r\n", b"\n"))


def update_files(top: Path, files: dict[str, bytes], settings: Settings, all_or_none: bool) -> Update:
    """Writes nothing if a file in the way was never ours, as the rest might not work with it."""
    written = settings.written
    present = {name: text_digest((top / name).read_bytes()) for name in files if (top / name).exists()}
    wanted = {name: text_digest(data) for name, data in files.items()}
    edited = [name for name in present if present[name] not in (wanted[name], written.get(name))]
    behind = [name for name in edited if written.get(name) != wanted[name]]
    if blocking := [name for name in behind if all_or_none or name not in written]:
        message = f"{listed(blocking)} would be overwritten, and may hold your edits, so nothing was written"
        raise InputError(message, REDO_EDITS)
    remembered = settings.model_copy(update={"written": wanted | {name: written[name] for name in edited}})
    writes = {name: files[name] for name in files if name not in edited and present.get(name) != wanted[name]}
    if remembered != read_settings(top):
        writes[SETTINGS] = pretty(remembered.plain()).encode()
    for name, data in writes.items():
        write_named(top / name, data)
    return Update(list(writes), behind)
