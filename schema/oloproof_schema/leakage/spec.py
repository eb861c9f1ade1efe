"""This module defines which training data a suite is checked against, and how."""

from pydantic import Field

from oloproof_schema.base import Count, Texts
from oloproof_schema.reading import READING_FLAGS, Reading


class LeakageSpec(Reading):
    """A check that no case also appears in the training data."""

    training: Texts = Field(description="The training files, or folders of them.")
    round: Count | None = Field(default=None, le=15, description="Round numbers to this many decimals first.")
    fields: Texts = Field(
        default=[],
        description="The input fields to compare, as `KEY`, or `KEY=COLUMN` where the training data uses another "
        "name. Default: all of them.",
    )
    near: bool = Field(default=False, description="Count near duplicates as leaks too.")
    tolerance: float = Field(
        default=0.05, gt=0, le=0.5, description="With `near`, how far a number may be off, as a share of its spread."
    )
    ignore: Texts = Field(default=[], description="Globs of files in the training folders that hold no training data.")
    allow_short: bool = Field(
        default=False, description="Be clean although some cases are too short to look for inside long documents."
    )

    def flags(self) -> list[str]:
        """The command-line flags that ask for this comparison."""
        flags = [part for name in self.fields for part in ("--field", name)]
        flags += ["--round", str(self.round)] if self.round is not None else []
        flags += ["--near"] if self.near else []
        flags += [part for glob in self.ignore for part in ("--ignore", glob)]
        flags += [part for key in READING_FLAGS if getattr(self, key) for part in (f"--{key}", getattr(self, key))]
        flags += ["--allow-short"] if self.allow_short else []
        is_usual = self.tolerance == LeakageSpec.model_fields["tolerance"].default
        return flags + (["--tolerance", f"{self.tolerance:g}"] if self.near and not is_usual else [])

    def finds_all_of(self, other: "LeakageSpec") -> bool:
        """Whether it is at least as searching. Fewer fields and fewer decimals match more rows."""
        fields = not other.fields or (bool(self.fields) and set(self.fields) <= set(other.fields))
        rounding = other.round is None or (self.round is not None and self.round <= other.round)
        files = set(self.ignore) <= set(other.ignore) and other.sheet in (None, self.sheet)
        return (
            fields
            and rounding
            and files
            and (other.allow_short or not self.allow_short)
            and (not other.near or (self.near and self.tolerance >= other.tolerance))
        )
