"""The built-in evaluators. Each builds a function from an output's field and its expected value to a score."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from oloproof_runtime.scoring.time_limit import time_limited
from oloproof_schema.fields import ABSENT, as_text, is_number, parse_json_text
from oloproof_schema.scoring import spec as specs
from oloproof_schema.table import EXCLUDED, MISSING, Score

Scorer = Callable[[Any, Any], Score]

NO_OUTPUT_FIELD = MISSING + "output_field_absent"
NO_EXPECTED = MISSING + "expected_absent"
NOT_POSITIVE = EXCLUDED + "not_positive"
NEVER_MATCH = MISSING + "labels_never_match"

_LARGEST = 1e150
"""Sums and squares of errors stay finite."""
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9_])(?<![0-9]\.)-?"
    r"(?:(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<!\.)\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}\b)?"
)
_WRITTEN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]+)?")


def same(left: Any, right: Any, tidy: Callable[[str], str] = str.strip) -> bool:
    """Equality as JSON has it: 1 is 1.0, and is neither `true` nor "1"."""
    if isinstance(left, str):
        return isinstance(right, str) and (left == right or tidy(left) == tidy(right))
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and all(map(same, left, right, [tidy] * len(left)))
    if isinstance(left, dict):
        return (
            isinstance(right, dict) and left.keys() == right.keys() and all(same(left[k], right[k], tidy) for k in left)
        )
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def _exact_match(spec: specs.ExactMatch) -> Scorer:
    def tidy(text: str) -> str:
        text = text.strip() if spec.strip else text
        return text.casefold() if spec.casefold else text

    return lambda actual, expected: int(same(actual, expected, tidy))


def kind_of(value: Any) -> type:
    """Values of two kinds are never the same."""
    return float if type(value) is int else type(value)


def _numbers_in(text: str) -> Iterator[Decimal]:
    for found in _NUMBER.finditer(text.replace("\u2212", "-")):
        yield Decimal(found[0].replace(",", ""))


def _contains(spec: specs.Contains) -> Scorer:
    tidy = str.casefold if spec.casefold else str

    def holds(actual: Any, wanted: Any) -> bool:
        if isinstance(actual, list):
            return any(same(item, wanted, tidy) for item in actual)
        text, written = as_text(actual), as_text(wanted)
        if spec.value or not (is_number(wanted) or _WRITTEN_NUMBER.fullmatch(written.strip())):
            return tidy(written) in tidy(text)
        return Decimal(written.replace(",", "")) in _numbers_in(text)

    def score(actual: Any, expected: Any) -> Score:
        wanted = [spec.value] if spec.value else expected if isinstance(expected, list) else [expected]
        if not wanted or "" in wanted or None in wanted:
            return NO_EXPECTED
        if actual is None:
            return NO_OUTPUT_FIELD
        found = [holds(actual, item) for item in wanted]
        return int(all(found) if spec.pass_if == "match" else not any(found))

    return score


def _regex(spec: specs.Regex) -> Scorer:
    search, wanted = re.compile(spec.pattern).search, spec.pass_if == "match"
    return lambda actual, _: NO_OUTPUT_FIELD if actual is None else int(bool(search(as_text(actual))) == wanted)


def _json_schema(spec: specs.JsonSchema) -> Scorer:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = spec.json_schema
    # An empty registry cannot fetch, so `$ref` never reaches the network.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    wants_text = "string" in schema.get("type", ())
    wants_json = not wants_text and bool(schema.keys() & {"type", "properties", "required", "items"})

    def score(actual: Any, _: Any) -> Score:
        if isinstance(actual, str) and (wants_json or (not wants_text and actual.lstrip().startswith(("{", "[", "`")))):
            actual = parse_json_text(actual)
        try:
            return int(actual is not ABSENT and validator.is_valid(actual))
        except RecursionError:
            return MISSING + "evaluator_error"

    return score


def _correct(spec: specs.PredictiveCorrect) -> Scorer:
    return lambda actual, expected: int(same(actual, expected))


def _class_rate(spec: specs.PredictiveClassRate) -> Scorer:
    def score(actual: Any, expected: Any) -> Score:
        chooser, other = (actual, expected) if spec.type == "predictive_precision" else (expected, actual)
        return int(same(other, spec.positive)) if same(chooser, spec.positive) else NOT_POSITIVE

    return score


def _absolute_error(spec: specs.PredictiveAbsoluteError) -> Scorer:
    low, high = spec.target_range

    def score(actual: Any, expected: Any) -> Score:
        if not is_number(expected) or not low <= expected <= high:
            return MISSING + "expected_out_of_range"
        if not is_number(actual):
            return MISSING + "not_a_number"
        return float(abs(min(max(actual, -_LARGEST), _LARGEST) - expected))

    return score


_BUILDERS: dict[type, Callable[[Any], Scorer]] = {
    specs.ExactMatch: _exact_match,
    specs.Contains: _contains,
    specs.Regex: _regex,
    specs.JsonSchema: _json_schema,
    specs.PredictiveCorrect: _correct,
    specs.PredictiveClassRate: _class_rate,
    specs.PredictiveAbsoluteError: _absolute_error,
}


def scorer_for(spec: specs.FieldEvaluator) -> Scorer:
    score = _BUILDERS[type(spec)](spec)
    return time_limited(score) if isinstance(spec, specs.Regex | specs.JsonSchema) else score
