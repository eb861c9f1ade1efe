"""Marks a copy of a store that was made without case content, so that absence is not taken for damage."""

from oloproof_schema.base import Digest
from oloproof_schema.evidence.record import Record


class Withheld(Record):
    folder = "withheld"

    absent: list[Digest]
