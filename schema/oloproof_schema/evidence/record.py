"""Records are the roots of the store: small JSON files that point at objects."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, Protocol, TypeVar

from oloproof_schema.base import Model
from oloproof_schema.evidence.table import Table


class Record(Model):
    folder: ClassVar[str]

    format: Literal[1] = 1
    created_at: str = ""
    """UTC, to the microsecond. The store sets it."""

    def objects(self) -> list[str]:
        """The digest of every object that this record needs."""
        return []

    def public_objects(self) -> list[str]:
        """Those of its objects that hold no case content. A record itself never holds any."""
        return self.objects()


R = TypeVar("R", bound=Record)
R_co = TypeVar("R_co", bound=Record, covariant=True)


@dataclass(frozen=True)
class Stored(Generic[R_co]):
    id: str
    record: R_co


class Evidence(Protocol):
    """A store, as its readers see it. Every method raises InputError, naming the file, if it meets damage."""

    def records(self, record_type: type[R]) -> list[Stored[R]]:
        """Oldest first."""

    def read(self, digest: str) -> bytes: ...

    def chunks(self, table: Table, column: str) -> Iterator[list[Any]]:
        """The column's values, a chunk at a time."""

    def is_withheld(self, digest: str) -> bool:
        """Whether the object is absent on purpose, because this is a copy made without case content."""
