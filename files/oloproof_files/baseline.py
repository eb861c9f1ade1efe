"""This module reads the golden baseline, and explains a file that is not one."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from oloproof_schema import limits
from oloproof_schema.drift.baseline import BASELINE_FORMAT, Baseline
from oloproof_schema.errors import InputError, Place

_RESTORE = "restore it from version control, or delete it and run `oloproof drift baseline`"


def read_baseline(path: Path, name: str) -> Baseline | None:
    """None when there is no file. `name` is what messages call it."""
    try:
        if path.stat().st_size > limits.RECORD_BYTES:
            raise InputError(f"the baseline is over the limit of {limits.RECORD_BYTES // 10**6} MB", place=Place(name))
        data = path.read_bytes().removeprefix(BOM_UTF8)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read the baseline: {error.strerror}", place=Place(name)) from None
    document = _parsed(data, name)
    if not isinstance(document, dict) or not document.keys() & {"probes", "outputs"}:
        raise InputError("this is not a baseline: it has neither `probes` nor `outputs`", _RESTORE, Place(name))
    if type(version := document.get("format")) is int and version > BASELINE_FORMAT:
        message = f"the baseline's format is {version}, and this release reads {BASELINE_FORMAT}"
        raise InputError(message, "upgrade Oloproof", Place(name))
    try:
        return Baseline.model_validate(document)
    except ValidationError as failure:
        first = failure.errors()[0]
        at = ".".join(str(key) for key in first["loc"])
        raise InputError(f"the baseline is corrupt at `{at}`: {first['msg'].lower()}", _RESTORE, Place(name)) from None


def _parsed(data: bytes, name: str) -> Any:
    try:
        return from_json(data, allow_inf_nan=False)
    except ValueError as error:
        if (conflict := data.find(b"\n<<<<<<< ")) >= 0:
            place = Place(name, data.count(b"\n", 0, conflict) + 2)
            raise InputError("the baseline holds an unresolved merge conflict", "keep one side", place) from None
        if b"\0" in data or "\ufffd" in data.decode(errors="replace"):
            raise InputError("the baseline is not UTF-8 text", "save the file as UTF-8", Place(name)) from None
        raise InputError(f"the baseline is corrupt: invalid JSON: {error}", _RESTORE, Place(name)) from None
