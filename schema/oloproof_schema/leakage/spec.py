"""Which training data a suite is checked against, and how."""

from pydantic import Field

from oloproof_schema.base import Count, Model, Texts


class LeakageSpec(Model):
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

    def flags(self) -> list[str]:
        """The command-line flags that ask for this comparison."""
        flags = [part for name in self.fields for part in ("--field", name)]
        flags += ["--round", str(self.round)] if self.round is not None else []
        flags += ["--near"] if self.near else []
        is_usual = self.tolerance == LeakageSpec.model_fields["tolerance"].default
        return flags + (["--tolerance", f"{self.tolerance:g}"] if self.near and not is_usual else [])

    def finds_all_of(self, other: "LeakageSpec") -> bool:
        """Whether it is at least as searching. Fewer fields and fewer decimals match more rows."""
        fields = not other.fields or (bool(self.fields) and set(self.fields) <= set(other.fields))
        rounding = other.round is None or (self.round is not None and self.round <= other.round)
        return fields and rounding and (not other.near or (self.near and self.tolerance >= other.tolerance))
