"""Records are the roots of the store: small JSON files that point at objects."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeVar

from oloproof_schema.base import Digest, Model
from oloproof_schema.cells import Cells
from oloproof_schema.table import Table


class Owned(Protocol):
    @property
    def project(self) -> str: ...

    @property
    def spec(self) -> str: ...


class Owner(NamedTuple):
    """Whose a plan or a record is. Nothing counts for or against another owner.

    An empty part is unknown, and may be any: so a record that names no spec belongs to its project's.
    """

    project: str = ""
    spec: str = ""

    @classmethod
    def of(cls, owned: Owned) -> "Owner":
        return cls(owned.project, owned.spec)

    def owns(self, owned: Owned) -> bool:
        return all(a == b or not (a and b) for a, b in zip(self, (owned.project, owned.spec), strict=True))


class Record(Model):
    folder: ClassVar[str]

    format: Literal[1] = 1
    created_at: str = ""
    """UTC, to the microsecond. The store sets it."""
    project: str = ""
    spec: str = ""
    """Whose it is: see Owner."""

    def objects(self) -> list[str]:
        """The digest of every object that this record needs."""
        return []

    def public_objects(self) -> list[str]:
        """Those of its objects that hold no case content. A record itself never holds any."""
        return self.objects()


class Withheld(Record):
    """Marks a copy of a store that was made without case content, so that absence is not taken for damage."""

    folder = "withheld"

    absent: list[Digest]


R = TypeVar("R", bound=Record)
R_co = TypeVar("R_co", bound=Record, covariant=True)


@dataclass(frozen=True)
class Stored(Generic[R_co]):
    id: str
    record: R_co


class Evidence(Hashable, Protocol):
    """A store, as its readers see it. Every method raises InputError, naming the file, if it meets damage."""

    def records(self, record_type: type[R]) -> list[Stored[R]]:
        """Oldest first."""

    def read(self, digest: str) -> bytes: ...

    def cells(self, digest: str) -> Cells: ...

    def chunks(self, table: Table, column: str) -> Iterator[list[Any]]:
        """The column's values, a chunk at a time."""

    def is_withheld(self, digest: str) -> bool:
        """Whether the object is absent on purpose, because this is a copy made without case content."""


class Decided(Protocol):
    """What the plan of a deciding command comes to."""

    @property
    def exit_code(self) -> int: ...

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
