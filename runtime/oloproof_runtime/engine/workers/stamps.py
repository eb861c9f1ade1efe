"""Stamps tell whether the files that a worker read are still what it read."""

from pathlib import Path

from oloproof_files.paths import digest_file
from oloproof_runtime.engine.workers.messages import FileStamps

CHANGED_MIDWAY = "changed during the run"


def is_untouched(path: Path, stamp: tuple[int, int]) -> bool:
    return path.exists() and (path.stat().st_mtime_ns, path.stat().st_size) == stamp


def digests_of(root: Path, stamps: FileStamps) -> dict[str, str]:
    """Leaves out files that the code wrote itself, such as logs and caches."""
    return {
        name: digest_file(root / name) if is_untouched(root / name, stamp) else CHANGED_MIDWAY
        for name, stamp in sorted(stamps.items())
        if stamp
    }
