"""This module holds the built-in evaluators.

Each builds a function from an output's field and its expected value to a score.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import repeat
from typing import Any

from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.scoring.time_limit import time_limited
from oloproof_schema.canonical import join_lines
from oloproof_schema.cells import Cells, Lines, mapped
from oloproof_schema.fields import ABSENT, as_text, is_number, parse_json_text
from oloproof_schema.scoring import spec as specs
from oloproof_schema.table import EXCLUDED, MISSING, Score

Scorer = Callable[[Any, Any], Score]

NO_OUTPUT_FIELD = MISSING + "output_field_absent"
NO_EXPECTED = MISSING + "expected_absent"
NOT_POSITIVE = EXCLUDED + "not_positive"
NEVER_MATCH = MISSING + "labels_never_match"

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
    """A fraction's parts are not numbers of their own."""
    text = re.sub(r"[-\u2212][$€£¥]?", "-", re.sub(r"(?<![0-9])[0-9]++/[0-9]+", " ", text.replace("{,}", ",")))
    for found in _NUMBER.finditer(text):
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
    kind = validators.validator_for(schema, Draft202012Validator)
    validator = kind(schema, registry=Registry(), format_checker=kind.FORMAT_CHECKER)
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


def _correct(spec: specs.Accuracy) -> Scorer:
    return lambda actual, expected: int(same(actual, expected))


def _class_rate(spec: specs.ClassMetric) -> Scorer:
    def score(actual: Any, expected: Any) -> Score:
        chooser, other = (actual, expected) if spec.measures == "precision" else (expected, actual)
        return int(same(other, spec.positive)) if same(chooser, spec.positive) else NOT_POSITIVE

    return score


_BUILDERS: dict[type, Callable[[Any], Scorer]] = {
    specs.ExactMatch: _exact_match,
    specs.Contains: _contains,
    specs.Regex: _regex,
    specs.JsonSchema: _json_schema,
    specs.Accuracy: _correct,
    specs.ClassMetric: _class_rate,
}


def scorer_for(spec: specs.FieldEvaluator) -> Scorer:
    score = _BUILDERS[type(spec)](spec)
    return time_limited(score) if isinstance(spec, specs.Regex | specs.JsonSchema) else score


def never_match(predicted: set[type], expected: set[type]) -> bool:
    """Takes the kinds of all the values on either side."""
    return bool(predicted - {type(None)}) and predicted.isdisjoint(expected)


def case_scores(spec: specs.FieldEvaluator, columns: Columns, wants_json: bool = False) -> list[Sequence[Score]]:
    """For the evaluators that pass or fail each case. With `wants_json`, prose that lacks the field is wrong."""
    score = scorer_for(spec)
    kinds: tuple[set[type], set[type]] = set(), set()
    compares = isinstance(spec, specs.ComparingEvaluator) and not (isinstance(spec, specs.Contains) and spec.value)
    path = spec.expected_path if isinstance(spec, specs.ComparingEvaluator) else None
    recall = spec if isinstance(spec, specs.ClassMetric) and spec.measures == "recall" else None

    def guarded(actual: Any, expected: Any, error: Any = None, whole: Any = None) -> Score:
        if compares and (expected is ABSENT or expected is None):
            return NO_EXPECTED
        if actual is ABSENT and isinstance(whole, str):
            return score(None, expected) if isinstance(spec, specs.ClassMetric) else 0
        if error or actual is ABSENT:
            # Recall does not depend on what was predicted for a negative case.
            return NOT_POSITIVE if recall and not same(expected, recall.positive) else NO_OUTPUT_FIELD
        kinds[0].add(kind_of(actual))
        kinds[1].add(kind_of(expected))
        return score(actual, expected)

    def of_chunk(outputs: Cells, expected: Cells, errors: Cells) -> Sequence[Score]:
        if not isinstance(outputs, Lines):
            return mapped(guarded, outputs.field(spec.output_path), expected.field(path))
        # Labels repeat, so each distinct case is decoded and scored once.
        distinct = dict.fromkeys(cases := list(zip(outputs, expected, errors, strict=True)))
        outputs, expected, errors = (Lines(join_lines(lines)) for lines in zip(*distinct, strict=True))
        wholes = outputs.values if wants_json else repeat(None)
        scores = map(guarded, outputs.field(spec.output_path), expected.field(path), errors.values, wholes)
        return list(map(dict(zip(distinct, scores, strict=True)).__getitem__, cases))

    chunks = list(map(of_chunk, columns.as_given("output"), columns.cells("expected"), columns.cells("error")))
    if isinstance(spec, specs.ExactMatch | specs.Accuracy | specs.ClassMetric) and never_match(*kinds):
        return [mapped(lambda each: each if each in (NO_EXPECTED, NO_OUTPUT_FIELD) else NEVER_MATCH, c) for c in chunks]
    return chunks
