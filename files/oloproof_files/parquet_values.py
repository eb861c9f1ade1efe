"""This module turns Parquet's types into the values that JSON can hold."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import msgspec

from oloproof_files.source import DataFile
from oloproof_schema.canonical import digest_bytes
from oloproof_schema.names import STORE_NAME

_SIGNATURES = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)|(?P<wav>RIFF....WAVE)"
    rb"|(?P<avif>....ftypavif)|(?P<heic>....ftypheic)|(?P<tif>II\*\0|MM\0\*)|(?P<flac>fLaC)"
    rb"|(?P<bmp>BM....\0\0\0\0)",
    re.DOTALL,
)


def plain_values(array: Any, file: DataFile) -> list[Any]:
    """Times become ISO text, decimals numbers, and media the names of files. Other bytes become base64."""
    kind = array.type if hasattr(array, "type") else array.schema
    if not hasattr(array, "type") and _needs_care(kind):
        columns = [plain_values(column, file) for column in array.columns]
        return [dict(zip(kind.names, row, strict=True)) for row in zip(*columns, strict=True)]
    if not _needs_care(kind):
        values = array.to_pylist()
    elif re.match(r"(timestamp|time64|duration)\[ns", str(kind)):
        return _with_nanoseconds(array, file)
    else:
        try:
            values = list(map(_unpacking(file), array.to_pylist(maps_as_pydicts="strict")))
        except (KeyError, ValueError) as error:
            raise file.refusal(f"cannot read a value of the type {kind}: {error}") from None
    plain: list[Any] = msgspec.to_builtins(values, enc_hook=_other, str_keys=True)
    return plain


@cache
def _needs_care(kind: Any) -> bool:
    text = ",".join(map(str, kind.types)) if hasattr(kind, "types") else str(kind)
    return bool(re.search(r"decimal|binary|bytes: |map<|\[ns", text))


def _other(value: Any) -> str:
    return str(value.isoformat() if hasattr(value, "isoformat") else value)


def _with_nanoseconds(array: Any, file: DataFile) -> list[Any]:
    """Python's times stop at microseconds, and pyarrow's own conversion needs pandas."""
    import pyarrow

    kind, counts = array.type, array.cast("int64").to_pylist()
    coarser = (
        pyarrow.timestamp("us", kind.tz) if hasattr(kind, "tz") else getattr(pyarrow, str(kind).partition("[")[0])("us")
    )
    texts = plain_values(pyarrow.array([count and count // 1000 for count in counts], "int64").cast(coarser), file)

    def finer(text: str, count: int) -> str:
        fraction = rf"\1.{count % 10**9:09d}"
        return re.sub(r"(\d\d:\d\d:\d\d|\d(?=[.S]))(\.\d+)?", fraction, text, count=1)

    return [finer(text, count) if count and count % 1000 else text for text, count in zip(texts, counts, strict=True)]


def _unpacking(file: DataFile) -> Callable[[Any], Any]:
    def name_of(data: bytes, path: str | None) -> str | None:
        signed = _SIGNATURES.match(data)
        if not (suffix := f".{signed.lastgroup}" if signed else path and PurePosixPath(path).suffix.lower()):
            return None
        file.embedded[name := f"{STORE_NAME}/inputs/{digest_bytes(data)[:20]}{suffix}"] = data
        return name

    def unpack(value: Any) -> Any:
        kind = type(value)
        if kind is Decimal:
            return int(value) if value.as_tuple().exponent >= 0 else float(value)
        if kind is bytes:
            return name_of(value, None) or value
        if kind is dict and value.keys() == {"bytes", "path"}:
            return value["path"] if value["bytes"] is None else name_of(value["bytes"], value["path"]) or value
        if kind is dict:
            return {key: unpack(item) for key, item in value.items()}
        return list(map(unpack, value)) if kind is list else value

    return unpack
