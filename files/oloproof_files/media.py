"""This module finds the files that cases name, such as images. Their bytes are part of the suite."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from oloproof_files.paths import digest_file
from oloproof_schema.canonical import digest_bytes
from oloproof_schema.errors import InputError
from oloproof_schema.runs.suite import DatasetSpec

IMAGE_SUFFIXES = ("png", "jpg", "jpeg", "bmp", "gif", "tif", "tiff", "webp", "avif")
_SUFFIXES = "|".join((*IMAGE_SUFFIXES, r"hei[cf]|nii(?:\.gz)?|dcm|wav|mp3|m4a|flac|ogg|opus|mp4|mov|webm|pdf|npy"))
_MEDIA_NAME = re.compile(rf"[^\0\n]{{1,1000}}\.(?:{_SUFFIXES})", re.IGNORECASE)
_DOCUMENTS = (
    "txt|text|md|rst|tex|rtf|html?|xml|svg|eml|srt|vtt|log|sql|diff|patch|docx?|xlsx?|pptx?|jsonl?|ndjson|geojson"
    "|csv|tsv|parquet|arrow|feather|npz|h5|hdf5|mat|fasta|dat|bin|gz|zip"
)
# Without a folder, such a name is more likely to be the model's code or a spec than a case's data.
_SOURCES = "py|ya?ml|toml|ini|ipynb|js|ts|java|go|rs|c|cpp|sh"
_DOCUMENT_NAME = re.compile(
    rf"[^\0\n]{{1,1000}}\.(?:{_DOCUMENTS})|(?=.*/)[^\0\n]{{1,1000}}\.(?:{_SOURCES})", re.IGNORECASE
)
MENTIONS_FILE = re.compile(rf'\.(?=[a-zA-Z])(?i:{_SUFFIXES}|{_DOCUMENTS}|{_SOURCES})"'.encode())


def digest_of(content: Path | bytes) -> str:
    return digest_bytes(content) if isinstance(content, bytes) else digest_file(content)


def is_media_name(name: str) -> bool:
    return bool(_MEDIA_NAME.fullmatch(name))


def file_names(value: Any) -> Iterator[str]:
    """Of media, and whatever may be a document's."""
    yield from media_names(value)
    yield from media_names(value, _DOCUMENT_NAME)


def media_names(value: Any, form: re.Pattern[str] = _MEDIA_NAME) -> Iterator[str]:
    if isinstance(value, str):
        if form.fullmatch(value):
            yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from media_names(item, form)


@dataclass
class MediaFiles:
    root: Path
    data_folder: Path
    embedded: Mapping[str, bytes] = field(default_factory=dict)
    """What a data file holds inside it, by name."""
    _digests: dict[str, str | None] = field(default_factory=dict)
    _inside: set[Path] = field(default_factory=set)
    """Folders and links that are known not to lead outside."""

    @classmethod
    def of(cls, dataset: DatasetSpec, root: Path, embedded: Mapping[str, bytes] | None = None) -> "MediaFiles":
        return cls(root, (root / dataset.path).parent, {} if embedded is None else embedded)

    def folder_of(self, name: str) -> Path:
        """A name starts from the project, or else from the data set's folder."""
        return self.root if os.path.isfile(os.path.join(self.root, name)) else self.data_folder

    def find(self, name: str) -> Path | None:
        """The file that `name` means, if it is there."""
        if not os.path.isfile(found := self.folder_of(name) / name):
            return None
        place = found if os.path.islink(found) else found.parent
        if place not in self._inside and not f"{place.resolve()}/".startswith(self._real_folders):
            raise InputError(f"`{name}` lies outside the project and the data set's folder", "move it under either")
        self._inside.add(place)
        return found

    @cached_property
    def _real_folders(self) -> tuple[str, ...]:
        return tuple(os.path.join(folder.resolve(), "") for folder in (self.root, self.data_folder))

    def _find_document(self, name: str) -> Path | None:
        """Ordinary text may look like such a name, so one that leads nowhere, or outside, is only text."""
        found = Path(os.path.abspath(self.folder_of(name) / name))
        is_inside = any(found.is_relative_to(os.path.abspath(folder)) for folder in (self.root, self.data_folder))
        return found if is_inside and os.path.isfile(found) and os.access(found, os.R_OK) else None

    def content(self, name: str) -> Path | bytes | None:
        return self.embedded.get(name) or (self.find if is_media_name(name) else self._find_document)(name)

    def digests_in(self, given: Any, expected: Any) -> dict[str, str] | None:
        """The media in a case's input, and the text and data files in that or in its expected value."""
        names = [*media_names(given), *media_names([given, expected], _DOCUMENT_NAME)]
        for name in names:
            if name not in self._digests:
                found = self.content(name)
                self._digests[name] = digest_of(found) if found else None
        return {name: digest for name in names if (digest := self._digests[name])} or None
