"""This module says which files of a folder are its data. One that may hold data and cannot be read is an error."""

import os
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import unquote

from oloproof_files.paths import names_under, relative
from oloproof_files.source import suffix_of
from oloproof_schema.errors import InputError, Place, listed

DATA_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".parquet")
_ABOUT_THE_DATA = re.compile(
    r"(readme|licen[sc]e|copying|notice|citation|changelog|authors|datasheet)(\.(md|txt|rst|cff))?"
    r"|_(success|(common_)?metadata|committed_.*|started_.*)|(dataset_(infos?|dict)|state|croissant)\.json"
    r"|(sha\d+|md5|check)sums(\.txt)?|.*\.(crc|md5|sha\d+)|thumbs\.db|desktop\.ini|~\$.*",
    re.IGNORECASE,
)
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def is_data(path: Path) -> bool:
    return suffix_of(path) in DATA_SUFFIXES


def is_ignored(name: str, globs: Sequence[str]) -> bool:
    """A glob may name the file, a folder above it, or the end of either's path."""
    patterns = [form.format(glob.strip("/")) for glob in globs for form in ("{}", "*/{}", "{}/*", "*/{}/*")]
    return any(fnmatch(name, pattern) for pattern in patterns)


def shards_in(
    folder: Path,
    name: str,
    is_readable: Callable[[Path], bool] = is_data,
    ignore: Sequence[str] = (),
    hint: str = "move it out of the folder",
    in_project: str = "",
) -> list[Path]:
    """`name` is for messages. The globs of `ignore` are held against paths that start with `in_project`."""
    found: list[Path] = []
    unread: dict[str, list[str]] = {}
    for path in names_under(folder):
        inside = relative(path, folder)
        if _ABOUT_THE_DATA.fullmatch(path.name) or is_ignored(f"{in_project}/{inside}", ignore):
            continue
        if not os.path.isfile(path):
            unread.setdefault("it is a broken link, or cannot be opened", []).append(inside)
        elif path.suffix == ".dvc":
            if not path.with_suffix("").exists():
                unread.setdefault("it is a pointer to data that `dvc pull` has not fetched", []).append(inside)
        elif is_readable(path):
            found.append(path)
        elif path.stat().st_size:
            unread.setdefault("its format is not one that Oloproof reads", []).append(inside)
    for cause, names in unread.items():
        raise InputError(f"{listed(names, 3)} may hold data, but {cause}", hint, Place(name))
    return found


def partition_of(shard: Path, folder: Path) -> dict[str, str]:
    """The cells that folders such as `region=north` stand for."""
    pairs = (part.partition("=") for part in shard.relative_to(folder).parts[:-1])
    return {unquote(key): unquote(value.replace(_NO_PARTITION, "")) for key, sign, value in pairs if key and sign}
