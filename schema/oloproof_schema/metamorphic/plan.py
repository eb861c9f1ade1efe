"""A transform step makes copies of the cases, and a relation step scores each copy against its case."""

from typing import Literal

from oloproof_schema.base import Digest
from oloproof_schema.canonical import fingerprint
from oloproof_schema.metamorphic.spec import PerturbationSpec
from oloproof_schema.plan import Step
from oloproof_schema.scoring.plan import Copies, ScoreStep
from oloproof_schema.scoring.spec import MetamorphicRelation


class TransformStep(Step):
    kind: Literal["transform"] = "transform"
    copies: Copies
    perturb: PerturbationSpec
    """At the size of these copies."""
    description: str | None = None
    integers: list[str] = []
    """The perturbed paths that hold an integer in every case."""
    labels: str | None = None
    """The label file, which need not exist yet. None for a declared perturbation."""
    minimum_validity: float | None = None
    asserted_by: str | None = None

    @property
    def settings(self) -> Digest:
        """What makes the copies, and so what a label is tied to."""
        perturb = self.perturb.model_dump(mode="json", exclude_defaults=True)
        return fingerprint("transform", [self.copies.field, perturb])


class RelationStep(ScoreStep):
    kind: Literal["relation"] = "relation"  # type: ignore[assignment]
    evaluator: MetamorphicRelation
    illustrates: bool = False
    """It is the last relation on these images, so it knows which pairs are worth keeping."""
