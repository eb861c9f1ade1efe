"""This module defines a stored drift check."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import field_validator

from oloproof_schema.base import Digest, Model
from oloproof_schema.reasons import exit_code_of
from oloproof_schema.record import Record, Stored
from oloproof_schema.runs.record import Usage

Outcome = Literal["broken", "drifted", "unreachable", "changed", "no_baseline", "stable"]
DRIFT_HEADLINES: dict[Outcome, str] = {
    "broken": "An answer broke a constraint",
    "drifted": "The model has drifted",
    "unreachable": "The endpoint was unreachable",
    "changed": "The model has changed",
    "no_baseline": "There was no baseline",
    "stable": "The model is stable",
}
OUTCOMES = tuple(DRIFT_HEADLINES)
"""When several apply, the first counts."""
ALARMS: tuple[Outcome, ...] = ("broken", "drifted", "changed")
Logprobs = Literal["unused", "absent", "compared", "moved", "gone"]
_QUOTATION = re.compile(r"the (banned text|required text|regex|tool|key) `.*`", re.DOTALL)
_OWN_SETTINGS = ("temperature", "max_tokens", "max_completion_tokens")
"""A request's other fields come from `extra_body`, which is content."""


class Basis(Model):
    """The digests of what a probe was checked against, and of what was asked. Answers compare only on one basis."""

    entry: Digest
    request: Digest


class Trace(Model):
    """What later checks remember of one probe's answers. It quotes none."""

    basis: Basis
    places: list[list[float]]
    """For each answer, a random projection of its n-grams."""
    step: float | None
    """How far they lay from those of the last calm check, beyond what sampling explains."""


class ProbeResult(Model):
    """Content is dropped as it is made or loaded, since the records of 0.1.0 hold some."""

    id: str
    description: str | None = None
    outcome: Outcome
    similarity: float | None
    violations: list[str]
    """The constraints that a fresh answer broke, in words that quote neither it nor them."""
    errors: list[str]
    """Short causes such as `HTTP 503`, which quote no reply."""
    prompt_changed: bool = False
    movement: float | None = None
    """How far the answers moved, in standard deviations of the probe's own noise."""
    changed_settings: list[str] = []
    """The request's fields, such as `temperature`, that are not what the baseline was captured with."""
    model_changed: bool = False
    floor_alone: bool = False
    """It had too few samples for the test, so the similarity floor decided."""
    second_look: bool = False
    answers: int = 0
    baseline_answers: int = 0
    recorded: bool = False
    """It had no baseline, and this check gave it one."""
    logprobs: Logprobs = "unused"
    """`absent` is too few to compare. `gone` is when the baseline has them and the fresh answers do not."""
    withheld: bool = False
    """The provider filtered an answer, or no longer has the model. Asking again will not mend that."""

    @field_validator("violations")
    @classmethod
    def _unquoted(cls, violations: list[str]) -> list[str]:
        return list(dict.fromkeys(_QUOTATION.sub(r"the \1", words) for words in violations))

    @field_validator("changed_settings")
    @classmethod
    def _unnamed(cls, names: list[str]) -> list[str]:
        return sorted({name if name in _OWN_SETTINGS else "extra_body" for name in names})


class ProbeTexts(Model):
    """The content behind one ProbeResult."""

    prompt: str
    baseline_prompt: str | None
    baseline: list[str]
    fresh: list[str]
    raw: list[str]
    """The fresh answers as they came, with any thinking."""
    closest_pair: list[str] | None
    """The baseline answer and the fresh answer to show as a diff."""
    errors: list[str]
    breaking: list[str] = []
    """For each broken constraint, a fresh answer that broke it."""
    violations: list[str] = []
    """The broken constraints, with their texts."""


class DriftCheck(Record):
    folder = "drift"

    description: str | None = None
    plan_digest: Digest
    outcome: Outcome
    exit_code: int
    p_value: float | None
    alpha: float
    similarity_method: str
    similarity_floor: float
    model: str | None
    """The name that the endpoint echoed."""
    baseline_model: str | None
    usage: Usage
    probes: list[ProbeResult]
    texts: Digest
    """The object that holds `{probe id: ProbeTexts}`."""
    baseline_path: str | None = None
    system_fingerprints: list[str] = []
    """A hint only: it decides nothing."""
    sent: dict[str, Any] = {}
    """The request's temperature and token limit."""
    median_seconds: float | None = None
    slowest_seconds: float | None = None
    embedding_usage: Usage | None = None
    began_at: str | None = None
    """The time of the check that `since` names."""
    since: Digest | None = None
    """The earlier check where the change began."""
    pooled_checks: int = 0
    """How many earlier checks the test remembered."""
    stopped: bool = False
    """The endpoint refused to go on, as with a bad key or a spent quota."""
    traces: dict[str, Trace] = {}
    watched: list[str] = []
    """The histories that its spec had then, one for each endpoint."""

    @field_validator("sent")
    @classmethod
    def _without_extra_body(cls, sent: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in sent.items() if name in _OWN_SETTINGS}

    def objects(self) -> list[str]:
        return [self.texts]

    def public_objects(self) -> list[str]:
        return []


def check_json(stored: Stored[DriftCheck]) -> dict[str, Any]:
    """A record cannot hold its own id, so a change that began with this check gets its `since` here."""
    check = stored.record
    since = check.since or (stored.id if check.outcome in ALARMS else None)
    return {"check_id": stored.id, **check.model_dump(mode="json", exclude={"traces"}), "since": since}


@dataclass(frozen=True)
class DriftResult:
    stored: Stored[DriftCheck]
    texts: dict[str, ProbeTexts]
    sent: dict[str, Any]
    """The request's fields other than the model and messages."""

    @property
    def reasons(self) -> list[Outcome]:
        return [self.stored.record.outcome]

    @property
    def exit_code(self) -> int:
        return self.stored.record.exit_code

    def to_json(self) -> dict[str, Any]:
        check = self.stored.record
        probes = [probe.plain() | {"violations": self.texts[probe.id].violations} for probe in check.probes]
        return check_json(self.stored) | {"probes": probes, "sent": self.sent}


class NewBaseline(Record):
    """`drift baseline` recorded or dropped these probes, which answers what earlier checks found of them."""

    folder = "baselines"

    baseline_path: str
    probes: list[str]


class Refusal(Model):
    """A probe that `drift baseline` did not record."""

    id: str
    violations: list[str]
    errors: list[str]
    examples: list[str]
    """Answers that broke a constraint, and what the endpoint said with its errors."""


class Recording(Model):
    """What `drift baseline` did."""

    baseline_path: str
    recorded: dict[str, int]
    """How many answers each recorded probe gained."""
    refused: list[Refusal]
    pruned: list[str]
    models: list[str]
    usage: Usage

    @property
    def reasons(self) -> list[Outcome]:
        return ["broken" if refusal.violations else "unreachable" for refusal in self.refused]

    @property
    def exit_code(self) -> int:
        return exit_code_of(self.reasons)

    def to_json(self) -> dict[str, Any]:
        return self.plain() | {"exit_code": self.exit_code}


@dataclass(frozen=True)
class EndpointResults:
    """The checks, or the recordings, of a spec's several endpoints."""

    by_name: dict[str, DriftResult | Recording]

    @property
    def outcome(self) -> Outcome:
        found = {reason for result in self.by_name.values() for reason in result.reasons}
        return min(found, key=OUTCOMES.index, default="stable")

    @property
    def exit_code(self) -> int:
        return exit_code_of([self.outcome])

    def to_json(self) -> dict[str, Any]:
        are_checks = any(isinstance(result, DriftResult) for result in self.by_name.values())
        endpoints = {name: result.to_json() for name, result in self.by_name.items()}
        return ({"outcome": self.outcome} if are_checks else {}) | {"exit_code": self.exit_code, "endpoints": endpoints}
