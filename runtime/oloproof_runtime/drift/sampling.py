"""Asks probes, and holds what came back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from oloproof_runtime.calling import Questions, call_chunks
from oloproof_runtime.calls.jobs import NO_OUTER_TIMEOUT_S
from oloproof_runtime.calls.messages import Job
from oloproof_runtime.context import Context
from oloproof_schema.canonical import decode, encode
from oloproof_schema.evidence.run import Usage
from oloproof_schema.plans.drift import DriftPlan, ProbeStep

Failure = dict[str, str]


class Sample(msgspec.Struct):
    """A client's Answer, as it arrives from the worker."""

    text: str
    raw: str
    model: str | None
    system_fingerprint: str | None
    seconds: float
    sent: dict[str, Any]


@dataclass
class Replies:
    """What one probe got."""

    samples: list[Sample] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        return [sample.text for sample in self.samples]

    def __add__(self, other: "Replies") -> "Replies":
        return Replies(self.samples + other.samples, self.failures + other.failures)

    def causes(self) -> list[str]:
        """Short, and quoting no reply."""
        return [_cause(failure) for failure in self._distinct_failures()]

    def messages(self) -> list[str]:
        return [failure["message"] for failure in self._distinct_failures()]

    def _distinct_failures(self) -> list[Failure]:
        first = {failure["type"]: failure for failure in reversed(self.failures)}
        return [first[name] for name, _ in Counter(failure["type"] for failure in self.failures).most_common()]


def _cause(failure: Failure) -> str:
    is_a_class_name = failure["kind"] == "unreachable" and failure["type"].endswith("Error")
    return "connection failed" if is_a_class_name else failure["type"]


def drift_plan(context: Context) -> DriftPlan:
    assert isinstance(context.plan, DriftPlan)
    return context.plan


def endpoint_job(context: Context, factory: str, **arguments: Any) -> Job:
    plan = drift_plan(context)
    return Job(
        "the endpoint",
        f"oloproof_runtime.calls.drift_calls:{factory}",
        arguments | {"secrets": plan.secrets},
        plan.spec.concurrency,
        NO_OUTER_TIMEOUT_S,
        secrets=plan.secrets,
    )


def probe_job(context: Context) -> Job:
    plan = drift_plan(context)
    return endpoint_job(
        context,
        "load_probes",
        endpoint=plan.spec.endpoint.plain(),
        temperature=plan.spec.temperature,
        probes={probe.id: [turn.plain() for turn in probe.turns] for probe in plan.spec.probes},
        asked=sum(len(step.samples) for step in plan.steps if isinstance(step, ProbeStep)),
    )


def call_all(context: Context, step: str, job: Job, values: Sequence[Any]) -> list[dict[str, Any]]:
    """For each value, a mapping with either a `value` or an `error`."""
    (answers,) = call_chunks(context, step, job, [Questions(list(map(encode, values)))], len(values))
    return [
        {"error": answers.errors[row]} if row in answers.errors else decode(line)
        for row, line in enumerate(answers.outputs)
    ]


def ask(context: Context, step: str, samples: Mapping[str, int]) -> dict[str, Replies]:
    replies = {probe: Replies() for probe in samples}
    # In turns, so that a short outage costs each probe one answer, not one probe all of them.
    order = [probe for turn in range(max(samples.values(), default=0)) for probe in samples if turn < samples[probe]]
    if not order:
        return replies
    given_up = 0
    for probe, result in zip(order, call_all(context, step, probe_job(context), order), strict=True):
        if "error" in result:
            replies[probe].failures.append(result["error"])
            given_up += result["error"]["type"] == "given up"
        else:
            replies[probe].samples.append(msgspec.convert(result["value"], Sample))
    context.usage[step] = context.usage[step].model_copy(update={"calls": len(order) - given_up})
    return replies


def total_usage(context: Context) -> Usage:
    return Usage(**{key: sum(getattr(used, key) for used in context.usage.values()) for key in Usage.model_fields})
