"""This module lets the Python API take specs as mappings, with DataFrames and models in them.

Those objects are saved beside the store, under names that follow from their bytes, and the spec names the files.
"""

import io
from collections.abc import Mapping
from importlib import import_module
from os import PathLike, fspath
from pathlib import Path
from pickle import PicklingError
from typing import Any

from oloproof_files.paths import write_whole
from oloproof_schema.canonical import digest_bytes, pretty
from oloproof_schema.errors import InputError
from oloproof_schema.names import STORE_NAME


def _saved(data: bytes, suffix: str, root: Path) -> str:
    name = f"{STORE_NAME}/inputs/{digest_bytes(data)[:20]}{suffix}"
    if not (root / name).exists():
        write_whole(root / name, data)
    return name


def _needed(module: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise InputError(f"objects in a spec need {module}", "install it, or Oloproof's `models` extra") from None


def _with_named_bins(table: Any) -> Any:
    """Parquet cannot give back the intervals that `pandas.cut` makes."""
    binned = [name for name, dtype in table.dtypes.items() if hasattr(getattr(dtype, "categories", None), "mid")]
    return table.assign(**{name: table[name].cat.rename_categories(str) for name in binned})


def as_written(value: Any, root: Path, key: str = "") -> Any:
    """What a YAML file could hold."""
    if isinstance(value, Mapping):
        return {str(name): as_written(item, root, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_written(item, root, key) for item in value]
    if isinstance(value, PathLike):
        return fspath(value)
    if value is None or type(value) in (str, int, float, bool):
        return value
    if hasattr(value, "to_parquet"):
        _needed("pyarrow")
        try:
            _with_named_bins(value.rename(columns=str)).to_parquet(buffer := io.BytesIO(), index=False)
        except (ValueError, TypeError, NotImplementedError) as error:
            raise InputError(f"cannot save the DataFrame: {error}", "give each column one type") from None
        return _saved(buffer.getvalue(), ".parquet", root)
    if key == "model":
        try:
            return _saved(_needed("cloudpickle").dumps(value), ".pkl", root)
        except (PicklingError, TypeError) as error:
            raise InputError(f"cannot save the model for a worker: {error}") from None
    if hasattr(value, "tolist"):
        return value.tolist()
    hint = "a function that takes a DataFrame can be the `model`" if callable(value) else None
    raise InputError(f"`{key}` cannot be a {type(value).__name__}", hint)


def spec_text(spec: Mapping[str, Any], root: Path) -> str:
    written = as_written(spec, root)
    if isinstance(system := written.get("system"), dict) and str(system.get("model")).startswith(STORE_NAME):
        # The model was saved whole, and a notebook's folder may hold anything.
        system.setdefault("ignore", ["*"])
    return pretty(written)
