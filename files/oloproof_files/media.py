"""Files that cases name, such as images. Their bytes are part of the suite."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from oloproof_files.paths import digest_file
from oloproof_schema.errors import InputError
from oloproof_schema.runs.suite import DatasetSpec

IMAGE_SUFFIXES = ("png", "jpg", "jpeg", "bmp", "gif", "tif", "tiff", "webp")
_SUFFIXES = "|".join((*IMAGE_SUFFIXES, "wav", "mp3", "flac", "ogg", "mp4", "pdf", "npy", "dcm"))
_MEDIA_NAME = re.compile(rf"[^\0\n]{{1,1000}}\.(?:{_SUFFIXES})", re.IGNORECASE)
_DOCUMENTS = (
    "txt|text|md|rst|tex|rtf|html?|xml|svg|eml|srt|vtt|log|sql|diff|patch|docx?|xlsx?|pptx?|jsonl?|ndjson|geojson"
    "|csv|tsv|parquet|arrow|feather|npz|h5|hdf5|mat|nii|fasta|dat|bin|gz|zip"
)
# Without a folder, such a name is more likely to be the model's code or a spec than a case's data.
_SOURCES = "py|ya?ml|toml|ini|ipynb|js|ts|java|go|rs|c|cpp|sh"
_DOCUMENT_NAME = re.compile(
    rf"[^\0\n]{{1,1000}}\.(?:{_DOCUMENTS})|(?=.*/)[^\0\n]{{1,1000}}\.(?:{_SOURCES})", re.IGNORECASE
)
MENTIONS_FILE = re.compile(rf'\.(?=[a-zA-Z])(?i:{_SUFFIXES}|{_DOCUMENTS}|{_SOURCES})"'.encode())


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
    _digests: dict[str, str | None] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: DatasetSpec, root: Path) -> "MediaFiles":
        return cls(root, (root / dataset.path).parent)

    def folder_of(self, name: str) -> Path:
        """A name starts from the project, or else from the data set's folder."""
        return self.root if os.path.isfile(os.path.join(self.root, name)) else self.data_folder

    def find(self, name: str) -> Path | None:
        """The file that `name` means, if it is there."""
        if not os.path.isfile(found := self.folder_of(name) / name):
            return None
        if not str(found.resolve()).startswith(self._real_folders):
            raise InputError(f"`{name}` lies outside the project and the data set's folder", "move it under either")
        return found

    @cached_property
    def _real_folders(self) -> tuple[str, ...]:
        return tuple(os.path.join(folder.resolve(), "") for folder in (self.root, self.data_folder))

    def _find_document(self, name: str) -> Path | None:
        """Ordinary text may look like such a name, so one that leads nowhere, or outside, is only text."""
        found = Path(os.path.abspath(self.folder_of(name) / name))
        is_inside = any(found.is_relative_to(os.path.abspath(folder)) for folder in (self.root, self.data_folder))
        return found if is_inside and os.path.isfile(found) and os.access(found, os.R_OK) else None

    def digests_in(self, given: Any, expected: Any) -> dict[str, str] | None:
        """The media in a case's input, and the text and data files in that or in its expected value."""
        finders = dict.fromkeys(media_names(given), self.find)
        finders |= dict.fromkeys(media_names([given, expected], _DOCUMENT_NAME), self._find_document)
        for name, find in finders.items():
            if name not in self._digests:
                path = find(name)
                self._digests[name] = digest_file(path) if path else None
        return {name: digest for name in finders if (digest := self._digests[name])} or None
