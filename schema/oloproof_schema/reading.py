"""These keys settle what a data file does not say of itself."""

from codecs import lookup
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from oloproof_schema.base import AsWritten, Model, Text

READING_FLAGS = ("encoding", "sheet", "decimal")
"""The keys that `leakage check` also takes as flags."""


def _known(name: str | None) -> str | None:
    try:
        "a".encode(name or "utf-8")
    except (LookupError, ValueError):
        raise ValueError(f"`{name}` is no text encoding; try `cp1252` or `utf-16`") from None
    return None if name is None or lookup(name).name.startswith("utf-8") else name


Encoding = Annotated[Text | None, AfterValidator(_known)]


class Reading(Model):
    encoding: Encoding = Field(
        default=None, description="The encoding of text files, such as `cp1252` or `utf-16`. Default: UTF-8."
    )
    sheet: AsWritten | None = Field(default=None, description="The sheet to read, in a workbook that has several.")
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, where numbers such as `1,200` do not show it."
    )
    blanks: list[Text] = Field(
        default=[], description="More words that stand for no value among numbers, such as `unknown`."
    )
    types: dict[str, Literal["text", "number"]] = Field(
        default={}, description="How to read CSV or Excel columns whose type is not plain from their values."
    )
