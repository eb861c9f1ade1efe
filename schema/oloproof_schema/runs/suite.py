"""A suite is a data file of cases, and the step that brings it into the store."""

from typing import Any, Literal

from pydantic import Field

from oloproof_schema.base import Digest, Model, OneOrMapping, Text, Texts
from oloproof_schema.plan import Step
from oloproof_schema.reading import Reading


class DatasetSpec(Reading):
    """A data file, and how its flat rows become cases. With `path` alone, each row is a case."""

    path: Text = Field(description="A JSONL, JSON, CSV, TSV, Excel or Parquet file, or a folder of them.")
    id: Text | None = Field(default=None, description="The column of case ids. Default: `id`, if there is one.")
    input: Texts | None = Field(default=None, description="The input columns. Default: all that have no other role.")
    expected: Texts = Field(default=[], description="The columns that hold the right answer.")
    metadata: Texts = Field(default=[], description="Columns to slice by, which the system does not see.")
    group_id: Text | None = Field(default=None, description="The column that ties related cases together.")
    duplicates: Literal["once", "independent"] = Field(
        default="once",
        description="Whether cases with equal input and expected value count once, or as separate draws.",
    )
    frame: bool = Field(
        default=False,
        description="Keep the inputs as typed columns, as is done for a system that takes tables.",
    )

    @property
    def maps_columns(self) -> bool:
        return bool(self.id or self.input or self.expected or self.metadata or self.group_id)


DatasetSource = OneOrMapping[Text, DatasetSpec]


class Dtype(Model):
    """The type that pandas would give an input column, judged over the whole file."""

    name: str
    categories: list[Any] | None = None
    ordered: bool = False
    blanks: list[str] = []
    """The texts that stand for no value."""
    has_infinity: bool = False


class SuiteStep(Step):
    kind: Literal["suite"] = "suite"
    dataset: DatasetSpec
    digest: Digest
    cases: int
    groups: int
    """0 when no case has a `group_id`."""
    dtypes: dict[str, Dtype] = {}
    """Of each input column, for a system that takes a table."""
    classes: Any = None
    """The distinct expected values, whose spelling a model's classes take."""
    has_embedded: bool = False
    """Its file holds images or other media, which a run must unpack."""
