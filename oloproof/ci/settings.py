"""This module holds what `init --ci github` remembers: the choices that it was given, and which files it wrote."""

import sys
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from oloproof_schema.base import Digest, Model
from oloproof_schema.canonical import decode
from oloproof_schema.errors import InputError, Place

SETTINGS = ".github/actions/oloproof/settings.json"
VARIABLE_NAME = r"[A-Za-z_][A-Za-z0-9_]*"


class Settings(Model):
    python: str = f"{sys.version_info.major}.{sys.version_info.minor}"
    branch: str | None = None
    install_from: str | None = None
    """None follows the copy of Oloproof that writes the workflows."""
    include_content: bool = False
    pages: bool | None = None
    """None publishes only from a public repository."""
    fail_on_weakening: bool = False
    env: list[Annotated[str, Field(pattern=f"^{VARIABLE_NAME}$")]] = []
    """Variables and secrets that no spec names."""
    written: dict[str, Digest] = {}
    """Each file as it was written."""


def read_settings(top: Path) -> Settings | None:
    if not (path := top / SETTINGS).exists():
        return None
    try:
        return Settings.model_validate(decode(path.read_bytes()))
    except (ValidationError, ValueError, RecursionError):
        hint = "restore it from git, or delete it with the workflows to have them written afresh"
        raise InputError("these are not settings that this release can read", hint, Place(SETTINGS)) from None
