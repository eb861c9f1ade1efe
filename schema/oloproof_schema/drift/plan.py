"""This module defines the plans of `drift check` and `drift baseline`."""

from typing import Annotated, Literal

from pydantic import Field

from oloproof_schema.drift.spec import DriftSpec
from oloproof_schema.plan import Plan, Step
from oloproof_schema.record import Owner
from oloproof_schema.systems.endpoint import EndpointSpec


class TargetStep(Step):
    target: str = ""
    """Which of the spec's `endpoints` it is for."""


class ProbeStep(TargetStep):
    kind: Literal["probe"] = "probe"
    samples: dict[str, int]
    """How many answers to get, by probe id."""
    baseline: dict[str, int] = {}
    """The probes that have a baseline, each with the fewest answers that this plan's test needs it to hold."""

    @property
    def most_calls(self) -> int:
        return sum(self.samples.values())


def most_further_calls(samples: dict[str, int], most_probes: int) -> int:
    return sum(sorted(samples.values())[-most_probes:])


class SecondLookStep(TargetStep):
    """Samples again the few probes whose fresh answers are all unusual."""

    kind: Literal["second_look"] = "second_look"
    samples: dict[str, int]
    """For each probe that has a test: how many more answers it would take."""
    most_probes: int

    @property
    def most_calls(self) -> int:
        return most_further_calls(self.samples, self.most_probes)


class EmbedStep(TargetStep):
    kind: Literal["embed"] = "embed"
    endpoint: EndpointSpec


class DriftStep(TargetStep):
    """Decides the outcome, stores the check, and records the probes that had no baseline."""

    kind: Literal["drift"] = "drift"
    floor_alone: list[str]
    """The probes with too few samples for the test."""


class RecordBaselineStep(TargetStep):
    kind: Literal["record_baseline"] = "record_baseline"
    add: bool
    """Keeps the answers that are there."""
    prune: bool
    """Drops the entries of probes that the spec no longer has."""


class TableStep(Step):
    kind: Literal["table"] = "table"
    targets: list[str]
    """In the order of `needs`."""


class DriftPlan(Plan):
    kind: Literal["drift"] = "drift"
    spec: DriftSpec
    """With `baseline` relative to the project, as in `inputs`."""
    steps: list[
        Annotated[
            ProbeStep | SecondLookStep | EmbedStep | DriftStep | RecordBaselineStep | TableStep,
            Field(discriminator="kind"),
        ]
    ]

    def owner_of(self, target: str) -> Owner:
        """Each endpoint has a history of its own."""
        return Owner(self.project, f"{self.spec_file}#{target}") if target else self.owner
