"""This module holds a probe's hard constraints, checked by the suite's evaluators."""

from collections.abc import Callable
from math import inf
from statistics import median

from oloproof_runtime.drift.sampling import Replies
from oloproof_runtime.scoring.built_in import scorer_for
from oloproof_runtime.systems.chat_replies import CUT_OFF
from oloproof_schema.drift.spec import Probe
from oloproof_schema.fields import ABSENT, parse_json_text, pluck
from oloproof_schema.scoring.spec import Contains, FieldEvaluator, JsonSchema, Regex

Holds = Callable[[str], bool]


def violations(probe: Probe, replies: Replies) -> dict[str, str]:
    """Each broken constraint, in words that quote no answer, with an answer that broke it, as redacted."""
    answers = replies.as_given
    distinct = sorted(answers)
    broken = {
        words: next((answer for answer in distinct if not holds(answer)), None)
        for words, holds in _constraints(probe).items()
    }
    return {words: answers[answer] for words, answer in broken.items() if answer is not None} | _of_calls(
        probe, replies
    )


def _of_calls(probe: Probe, replies: Replies) -> dict[str, str]:
    """The constraints that the text alone does not settle."""
    broken: dict[str, str] = {}
    for answer in replies.samples:
        for tool in probe.required_tools:
            if tool not in answer.tools:
                broken.setdefault(f"no call of the tool `{tool}`", answer.text)
        if probe.max_output_tokens and answer.output_tokens is None:
            broken.setdefault("no token count to hold against `max_output_tokens`", answer.text)
        elif probe.max_output_tokens and (answer.output_tokens or 0) > probe.max_output_tokens:
            broken.setdefault(f"over {probe.max_output_tokens:,} output tokens", answer.text)
    failures = [(failure["kind"], failure["type"]) for failure in replies.failures]
    if probe.max_output_tokens and ("bad_output", CUT_OFF) in failures:
        broken["cut off at the token limit before it answered"] = ""
    seconds = [answer.seconds for answer in replies.samples] + [inf for kind, _ in failures if kind == "timeout"]
    if probe.max_latency_s and replies.samples and median(seconds) > probe.max_latency_s:
        broken[f"a median latency over {probe.max_latency_s:g} s"] = replies.samples[0].text
    return broken


def _constraints(probe: Probe) -> dict[str, Holds]:
    constraints: dict[str, Holds] = {}
    if probe.must_be_json:
        constraints["not valid JSON"] = lambda answer: parse_json_text(answer) is not ABSENT
    for key in probe.required_keys:
        constraints[f"missing the key `{key}`"] = _has_key(key)
    for text in probe.banned:
        absent = Contains(type="contains", criterion="banned", value=text, casefold=True, pass_if="no_match")
        constraints[f"holds the banned text `{text}`"] = _passes(absent)
    for text in probe.required_substrings:
        present = Contains(type="contains", criterion="required", value=text)
        constraints[f"missing the required text `{text}`"] = _passes(present)
    if probe.regex:
        matches = Regex(type="regex", criterion="regex", pattern=probe.regex)
        constraints[f"no match for the regex `{probe.regex}`"] = _passes(matches)
    if probe.json_schema is not None:
        valid = JsonSchema(type="json_schema", criterion="schema", schema=probe.json_schema)
        constraints["not valid under the JSON Schema"] = _passes(valid)
    return constraints


def _has_key(key: str) -> Holds:
    return lambda answer: isinstance(value := parse_json_text(answer), dict) and pluck(value, key) is not ABSENT


def _passes(evaluator: FieldEvaluator) -> Holds:
    score = scorer_for(evaluator)
    return lambda answer: score(answer, None) == 1
