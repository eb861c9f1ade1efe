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
MENTIONS_MEDIA = re.compile(rf'\.(?=[a-zA-Z])(?i:{_SUFFIXES})"'.encode())


def media_names(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if _MEDIA_NAME.fullmatch(value):
            yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from media_names(item)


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

    def digests_in(self, value: Any) -> dict[str, str] | None:
        for name in (names := list(media_names(value))):
            if name not in self._digests:
                path = self.find(name)
                self._digests[name] = digest_file(path) if path else None
        return {name: digest for name in names if (digest := self._digests[name])} or None
