"""Project files: naming them portably, digesting them, and replacing them whole."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oloproof_schema.canonical import digest_file, fingerprint


def relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def digest_path(path: Path) -> str | None:
    """The digest of a file or a folder, or None if it is not there. Hidden files and caches do not count."""
    if os.path.isfile(path):
        return digest_file(path)
    if not os.path.isdir(path):
        return None
    files = {}
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and name != "__pycache__"]
        for file in (Path(folder, name) for name in names if not name.startswith(".")):
            if file.is_file():
                files[relative(file, path)] = digest_file(file)
    return fingerprint("folder", files)


def write_whole(path: Path, data: bytes) -> None:
    """After a crash, `path` holds its old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def write_named(path: Path, data: bytes) -> None:
    """For a path that the user chose, which may be a link to keep, or a stream such as /dev/stdout."""
    if str(path).startswith(("/dev/std", "/dev/fd/")) or (path.exists() and not path.is_file()):
        with path.open("ab") as stream:
            stream.write(data)
    else:
        write_whole(path.resolve(), data)


@contextmanager
def locked(folder: Path, mode: int = fcntl.LOCK_EX) -> Iterator[int]:
    """Locks the folder itself, so there is no lock file to commit, and a killed process holds nothing."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield descriptor
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    """Makes the renames in a folder last through a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
