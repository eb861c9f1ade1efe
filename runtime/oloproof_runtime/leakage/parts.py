"""This module cuts the training data into parts that can be scanned apart."""

from collections.abc import Callable, Iterator
from os.path import relpath
from pathlib import Path

import msgspec

from oloproof_files.paths import relative
from oloproof_files.shards import partition_of, shards_in
from oloproof_files.source import DataFile, suffix_of
from oloproof_schema.leakage.spec import LeakageSpec

_PART_BYTES = 16_000_000
"""A fraction of a second's work. It is fixed, so that results do not depend on the number of cores."""
_TEXT_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in [
        "txt",
        "text",
        "md",
        "markdown",
        "rst",
        "tex",
        "html",
        "htm",
        "xml",
        "srt",
        "vtt",
        "log",
        "sql",
        "py",
        "pyi",
        "js",
        "jsx",
        "ts",
        "tsx",
        "java",
        "kt",
        "go",
        "rs",
        "c",
        "h",
        "cc",
        "cpp",
        "hpp",
        "cs",
        "rb",
        "php",
        "swift",
        "scala",
        "sh",
        "r",
        "lua",
        "yaml",
        "yml",
        "toml",
    ]
)


class Part(msgspec.Struct):
    source: str
    """The file or folder that `training` names."""
    file: str
    size: int
    partition: dict[str, str] = {}
    span: tuple[int, int] | None = None
    """Its bytes, if it is not the whole file."""
    media: list[str] = []
    """For a folder of images or the like: each is a row, and `file` is the folder."""


def is_plain_text(path: Path) -> bool:
    return suffix_of(path) in _TEXT_SUFFIXES


def files_of(root: Path, name: str, check: LeakageSpec, is_readable: Callable[[Path], bool]) -> list[Path]:
    """The file itself, or those of a folder."""
    if not (path := root / name).is_dir():
        return [path]
    hint = (
        "fetch or convert it; if it is no training data, leave it out with `--ignore GLOB`, or `ignore` under `leakage`"
    )
    return shards_in(path, relpath(path), is_readable, check.ignore, hint, name)


def parts_of(root: Path, source: str, path: Path, can_split: bool) -> Iterator[Part]:
    size, file = path.stat().st_size, DataFile(path, relative(path, root))
    whole = Part(source, file.name, size, partition_of(path, root / source) if file.name != source else {})
    count = round(size / _PART_BYTES)
    if not (can_split and count > 1 and file.suffix in (".jsonl", ".ndjson") and not file.is_compressed):
        yield whole
        return
    for start, stop in ((size * at // count, size * (at + 1) // count) for at in range(count)):
        yield msgspec.structs.replace(whole, size=stop - start, span=(start, stop))
