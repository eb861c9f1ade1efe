"""Asks probes, and holds what came back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import zstandard

from oloproof_runtime.engine.calls import Questions, StepCalls
from oloproof_runtime.engine.context import Context
from oloproof_runtime.engine.workers.messages import Job
from oloproof_runtime.systems.chat_replies import Answer
from oloproof_runtime.systems.jobs import NO_OUTER_TIMEOUT_S
from oloproof_schema.canonical import decode, encode
from oloproof_schema.drift.plan import DriftPlan, ProbeStep
from oloproof_schema.runs.record import Usage

Failure = dict[str, str]


@dataclass
class Replies:
    """What one probe got."""

    samples: list[Answer] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    as_given: dict[str, str] = field(default_factory=dict, repr=False)
    """Each text before redaction, which is what constraints check, and the form of it that may be kept."""

    @property
    def texts(self) -> list[str]:
        return [sample.text for sample in self.samples]

    def __add__(self, other: "Replies") -> "Replies":
        return Replies(self.samples + other.samples, self.failures + other.failures, self.as_given | other.as_given)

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


def endpoint_job(context: Context, factory: str, **arguments: Any) -> Job:
    plan = context.plan_as(DriftPlan)
    return Job(
        "the endpoint",
        f"oloproof_runtime.drift.in_worker:{factory}",
        arguments | {"secrets": plan.secrets},
        plan.spec.concurrency,
        NO_OUTER_TIMEOUT_S,
        secrets=plan.secrets,
    )


def probe_job(context: Context) -> Job:
    plan = context.plan_as(DriftPlan)
    return endpoint_job(
        context,
        "load_probes",
        endpoint=plan.spec.endpoint.plain(),
        temperature=plan.spec.temperature,
        probes={probe.id: [turn.plain() for turn in probe.turns] for probe in plan.spec.probes},
        asked=sum(len(step.samples) for step in plan.steps if isinstance(step, ProbeStep)),
    )


def call_all(context: Context, step: str, job: Job, values: Sequence[Any]) -> tuple[list[dict[str, Any]], Usage]:
    """For each value, a mapping with an `error`, or with a `value` and what that was `as_given`."""
    calls = StepCalls(context, step, job)
    (answers,) = calls.answers([Questions(list(map(encode, values)))], [len(values)])
    results = [
        {"error": answers.errors[row]} if row in answers.errors else decode(line)
        for row, line in enumerate(answers.outputs)
    ]
    for row, packed in answers.unredacted.items():
        results[row]["as_given"] = decode(zstandard.decompress(packed)).get("value")
    return results, calls.usage


def ask(context: Context, step: str, samples: Mapping[str, int]) -> tuple[dict[str, Replies], Usage]:
    replies = {probe: Replies() for probe in samples}
    # In turns, so that a short outage costs each probe one answer, not one probe all of them.
    order = [probe for turn in range(max(samples.values(), default=0)) for probe in samples if turn < samples[probe]]
    if not order:
        return replies, Usage()
    (results, usage), given_up = call_all(context, step, probe_job(context), order), 0
    for probe, result in zip(order, results, strict=True):
        if "error" in result:
            replies[probe].failures.append(result["error"])
            given_up += result["error"]["type"] == "given up"
        else:
            replies[probe].samples.append(answer := msgspec.convert(result["value"], Answer))
            replies[probe].as_given[result.get("as_given", result["value"])["text"]] = answer.text
    return replies, usage.model_copy(update={"calls": len(order) - given_up})
