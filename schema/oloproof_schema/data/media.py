"""Files that cases name, such as images. Their bytes are part of the suite."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from oloproof_schema.canonical import digest_file
from oloproof_schema.errors import InputError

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

    def find(self, name: str) -> Path | None:
        """The file that `name` means, from the project or else from the data set's folder."""
        paths = (folder / name for folder in (self.root, self.data_folder))
        found = next(filter(os.path.isfile, paths), None)
        if found and not str(found.resolve()).startswith(self._real_folders):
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
