"""This module finds the files and folders that a system's `config` names, under any key."""

import os
from pathlib import Path
from typing import Any

from oloproof_files.paths import relative
from oloproof_schema.fields import levels


def path_named_by(value: Any, root: Path) -> str | None:
    """From the project's folder. That folder and those around it name nothing in particular."""
    if not isinstance(value, str) or not os.path.exists(path := root / os.path.expanduser(value)):
        return None
    is_around = root.resolve().is_relative_to(path.resolve())
    return relative(path, root) if os.path.isfile(path) or (os.path.isdir(path) and not is_around) else None


def paths_named_in(config: dict[str, Any], root: Path) -> list[str]:
    return sorted({name for level in levels(config) for value in level if (name := path_named_by(value, root))})
