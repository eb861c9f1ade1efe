"""This module asks probes, and holds what came back."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
import zstandard

from oloproof_runtime.drift.decision import Sample
from oloproof_runtime.drift.in_worker import STOPPED, stop_failure
from oloproof_runtime.engine.calls import Questions, StepCalls
from oloproof_runtime.engine.context import Context
from oloproof_runtime.engine.workers.messages import Job, call_error
from oloproof_runtime.systems.chat_replies import CONTENT_FILTER, MODEL_GONE, Answer
from oloproof_runtime.systems.jobs import NO_OUTER_TIMEOUT_S, system_job
from oloproof_schema.canonical import decode, encode
from oloproof_schema.drift.plan import DriftPlan, ProbeStep, TargetStep
from oloproof_schema.errors import OloproofError
from oloproof_schema.runs.record import Usage
from oloproof_schema.systems.spec import SystemSpec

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

    @property
    def logprobs(self) -> list[dict[str, float]]:
        return [sample.logprobs for sample in self.samples if sample.logprobs]

    @property
    def withheld(self) -> bool:
        """Whether the provider chose not to give an answer."""
        return any(failure["type"] in (CONTENT_FILTER, MODEL_GONE) for failure in self.failures)

    @property
    def stop(self) -> str | None:
        """Why the endpoint refused to go on, if it did."""
        return next((failure["message"] for failure in self.failures if failure["kind"] == STOPPED), None)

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


def sample_of(replies: Mapping[str, Replies]) -> Sample:
    answered = {probe: each for probe, each in replies.items() if each.samples}
    return Sample({p: each.texts for p, each in answered.items()}, {p: each.logprobs for p, each in answered.items()})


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


def probe_job(context: Context, target: str) -> Job:
    plan = context.plan_as(DriftPlan)
    spec = plan.spec.of(target)
    if spec.system:
        job = system_job(SystemSpec.model_validate(spec.system.plain()), spec.concurrency, plan.secrets, {})
        return msgspec.structs.replace(job, metered=True)
    return endpoint_job(
        context,
        "load_probes",
        endpoint=spec.endpoint.plain(),
        temperature=spec.temperature,
        probes={
            p.id: {"messages": [turn.plain() for turn in p.turns], "extra_body": p.extra_body} for p in spec.probes
        },
        asked=sum(len(step.samples) for step in plan.steps_of(ProbeStep) if step.target == target),
    )


def call_all(context: Context, step: str, job: Job, values: Sequence[Any]) -> tuple[list[dict[str, Any]], Usage]:
    """For each value, a mapping with an `error`, or with a `value` and what that was `as_given`."""
    calls = StepCalls(context, step, job)
    try:
        (answers,) = calls.answers([Questions(list(map(encode, values)))], [len(values)])
    except OloproofError as error:
        return [{"error": call_error(STOPPED, STOPPED, str(stop_failure(error)))}] * len(values), Usage()

    def result(row: int, line: bytes) -> Any:
        """Our own jobs answer in this form. An application, which is metered, gives a bare output."""
        if not job.metered:
            return decode(line)
        text = (
            output if isinstance(output := decode(line), str) else msgspec.json.encode(output, order="sorted").decode()
        )
        return {"value": {"text": text, "raw": text, "model": None, "seconds": answers.costs[row][0]}}

    results = [
        {"error": answers.errors[row]} if row in answers.errors else result(row, line)
        for row, line in enumerate(answers.outputs)
    ]
    for row, packed in answers.unredacted.items():
        results[row]["as_given"] = result(row, zstandard.decompress(packed)).get("value")
    return results, calls.usage


def ask(
    context: Context, step: TargetStep, samples: Mapping[str, int], text_alone: Collection[str]
) -> tuple[dict[str, Replies], Usage]:
    """The probes in `text_alone` have a baseline without logprobs, so none are asked for."""
    spec = context.plan_as(DriftPlan).spec
    replies = {probe: Replies() for probe in samples}
    # In turns, so that a short outage costs each probe one answer, not one probe all of them.
    order = [probe for turn in range(max(samples.values(), default=0)) for probe in samples if turn < samples[probe]]
    if not order:
        return replies, Usage()
    questions = {
        probe.id: probe.input if spec.system else [probe.id, bool(spec.logprobs) and probe.id not in text_alone]
        for probe in spec.probes
    }
    results, usage = call_all(context, step.id, probe_job(context, step.target), [questions[probe] for probe in order])
    given_up = 0
    for probe, result in zip(order, results, strict=True):
        if "error" in result:
            replies[probe].failures.append(result["error"])
            given_up += result["error"]["type"] == "given up"
        elif result["value"].get("finish_reason") == "content_filter":
            replies[probe].failures.append(call_error("bad_output", CONTENT_FILTER, "a content filter cut it short"))
        else:
            replies[probe].samples.append(answer := msgspec.convert(result["value"], Answer))
            replies[probe].as_given[result.get("as_given", result["value"])["text"]] = answer.text
    return replies, usage.model_copy(update={"calls": min(usage.calls, len(order) - given_up)})
