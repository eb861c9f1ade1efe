"""The images and other files that rows name. They are compared by content, whatever they are called."""

import hashlib
import warnings
from collections.abc import Callable, Iterable, Sequence
from os.path import relpath
from pathlib import Path
from typing import Any

from oloproof_files.bulk import in_parallel
from oloproof_files.media import IMAGE_SUFFIXES, MediaFiles, media_names
from oloproof_files.paths import digest_file, files_under
from oloproof_files.rows import DATA_SUFFIXES, read_rows
from oloproof_files.source import AllText, DataFile
from oloproof_runtime.leakage.values import FileContent
from oloproof_schema.errors import InputError

_WORTH_A_THREAD_BYTES = 4000


def is_image_name(name: str) -> bool:
    return name.rpartition(".")[2].lower() in IMAGE_SUFFIXES


def is_plainly_a_path(name: str) -> bool:
    """Not a URL, nor a sentence that happens to end in a file's name."""
    return "://" not in name and len(name.split()) == 1


def contents_of(
    values: Sequence[Any], media: MediaFiles, thumbnails: bool, report: Callable[[int, str, str | None], None]
) -> dict[str, FileContent]:
    """Each file that the values name. `report` takes the index of a value whose file cannot be read."""
    paths: dict[str, tuple[int, Path]] = {}
    for index, value in enumerate(values):
        for name in media_names(value):
            try:
                if path := media.find(name):
                    paths.setdefault(name, (index, path))
                    continue
                if not is_plainly_a_path(name):
                    continue
                problem = f"there is no file `{name}`", "name it from the project's folder or from this file's"
            except InputError as error:
                problem = error.diagnostics[0].message, error.diagnostics[0].hint or ""
            report(index, *problem)
    contents = {}
    read = _read_all([path for _, path in paths.values()], thumbnails)
    for (name, (index, path)), content in zip(paths.items(), read, strict=True):
        if isinstance(content, InputError):
            report(index, content.diagnostics[0].message.replace(str(path), name), content.diagnostics[0].hint)
        else:
            contents[name] = content
    return contents


def _read_all(paths: list[Path], thumbnails: bool) -> list[FileContent | InputError]:
    spread = in_parallel if paths and paths[0].stat().st_size >= _WORTH_A_THREAD_BYTES else map
    # Warning filters are shared, so they are set once for all threads.
    with warnings.catch_warnings(action="ignore"):
        return list(spread(lambda path: _read(path, thumbnails), paths))


def _read(path: Path, thumbnails: bool) -> FileContent | InputError:
    if not is_image_name(path.name):
        return FileContent(bytes.fromhex(digest_file(path)))
    from oloproof_files.images import open_image
    from oloproof_runtime.leakage.thumbnails import thumbnail_of

    try:
        image = open_image(path)
    except InputError as error:
        return error
    pixels = hashlib.sha256(repr(image.size).encode())
    pixels.update((image if image.mode == "RGB" else image.convert("RGB")).tobytes())
    return FileContent(pixels.digest(), thumbnail_of(image) if thumbnails else None)


def data_files(path: Path) -> list[Path]:
    """The file itself, or the data files in a folder."""
    if not path.is_dir():
        return [path]
    return [part for part in files_under(path) if DataFile(part, part.name).suffix in DATA_SUFFIXES]


def media_digest(root: Path, files: Iterable[Path]) -> str | None:
    """Covers the bytes of every file that the rows name. None when none of them is there."""
    state, any_found = hashlib.sha256(), False
    for path in files:
        media = MediaFiles(root, path.parent)
        for rows in read_rows(DataFile(path, relpath(path), AllText())):
            for name in media_names(rows.values):
                try:
                    found = media.find(name)
                except InputError:
                    continue
                if found:
                    state.update(f"{name}\0{digest_file(found)}\n".encode())
                    any_found = True
    return state.hexdigest() if any_found else None
