"""This module finds the images and other files that rows name.

They are compared by content, whatever they are called.
"""

import hashlib
from collections.abc import Callable, Sequence
from os.path import relpath
from pathlib import Path
from typing import Any

from oloproof_files.media import IMAGE_SUFFIXES, MediaFiles, digest_of, file_names, is_media_name, media_names
from oloproof_files.paths import digest_file
from oloproof_files.rows import read_rows
from oloproof_files.shards import is_data
from oloproof_files.source import AllText, DataFile
from oloproof_runtime.leakage.parts import files_of
from oloproof_runtime.leakage.values import FileContent
from oloproof_schema.errors import InputError
from oloproof_schema.leakage.spec import LeakageSpec


def is_image_name(name: str) -> bool:
    return name.rpartition(".")[2].lower() in IMAGE_SUFFIXES


def is_plainly_a_path(name: str) -> bool:
    """Not a URL, nor a sentence that happens to end in a file's name."""
    return "://" not in name and len(name.split()) == 1


def contents_of(
    values: Sequence[Any], media: MediaFiles, thumbnails: bool, report: Callable[[int, str, str | None], None]
) -> dict[str, FileContent]:
    """Each file that the values name. `report` takes the index of a value whose file cannot be read."""
    from oloproof_files.images import over_images

    files: dict[str, tuple[int, Path | bytes]] = {}
    for index, value in enumerate(values):
        for name in file_names(value):
            try:
                if content := media.content(name):
                    files.setdefault(name, (index, content))
                    continue
                if not (is_media_name(name) and is_plainly_a_path(name)):
                    continue
                problem = f"there is no file `{name}`", "name it from the project's folder or from this file's"
            except InputError as error:
                problem = error.diagnostics[0].message, error.diagnostics[0].hint or ""
            report(index, *problem)
    contents = {}
    read = over_images(lambda name: _read(name, files[name][1], thumbnails), list(files))
    for (name, (index, source)), each in zip(files.items(), read, strict=True):
        if isinstance(each, InputError):
            path = name if isinstance(source, bytes) else str(source)
            report(index, each.diagnostics[0].message.replace(path, name), each.diagnostics[0].hint)
        else:
            contents[name] = each
    return contents


def _read(name: str, content: Path | bytes, thumbnails: bool) -> FileContent | InputError:
    if not is_image_name(name):
        return FileContent(bytes.fromhex(digest_of(content)))
    from oloproof_files.images import open_image
    from oloproof_runtime.leakage.thumbnails import thumbnail_of

    try:
        image = open_image(Path(name), content) if isinstance(content, bytes) else open_image(content)
    except InputError as error:
        return error
    pixels = hashlib.sha256(repr(image.size).encode())
    pixels.update((image if image.mode == "RGB" else image.convert("RGB")).tobytes())
    return FileContent(pixels.digest(), thumbnail_of(image) if thumbnails else None)


def media_digest(root: Path, name: str, check: LeakageSpec) -> str | None:
    """Covers the bytes of every file that the rows of this training data name. None when none of them is there."""
    state, any_found = hashlib.sha256(), False
    for path in filter(is_data, files_of(root, name, check, lambda _: True)):
        media = MediaFiles(root, path.parent)
        for rows in read_rows(DataFile(path, relpath(path), AllText(), reading=check, setting="leakage")):
            for each in media_names(rows.values):
                try:
                    found = media.find(each)
                except InputError:
                    continue
                if found:
                    state.update(f"{each}\0{digest_file(found)}\n".encode())
                    any_found = True
    return state.hexdigest() if any_found else None
