"""This module cross-checks evaluators."""

import re
from collections.abc import Iterator
from typing import Any

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.scoring.metrics import check_keys, has_classes
from oloproof_compiler.session import Session
from oloproof_compiler.survey import Survey
from oloproof_compiler.systems.user_code import check_callable
from oloproof_schema.scoring import spec as specs


def check_evaluator(
    session: Session, document: Document, at: DataPath, evaluator: specs.EvaluatorSpec, survey: Survey
) -> list[str]:
    """The project files that it reads."""
    if isinstance(evaluator, specs.ComparingEvaluator) and not (
        isinstance(evaluator, specs.Contains) and evaluator.value
    ):
        key = "expected_field" if evaluator.expected_field else "field"
        survey.require_field(document, (*at, key), "expected", evaluator.expected_path)
    if isinstance(evaluator, specs.ComparingEvaluator) and has_classes(document, evaluator):
        survey.labels(evaluator.expected_path)
    check_keys(document, at, evaluator)
    match evaluator:
        case specs.PythonMetric():
            return check_callable(session, document, (*at, "callable"))
        case specs.Regex():
            check_pattern(document, (*at, "pattern"))
        case specs.JsonSchema():
            check_json_schema(document, (*at, "schema"))
        case specs.RegressionMetric():
            check_range(document, (*at, "target_range"))
        case specs.MetamorphicRelation():
            _check_tolerance(document, (*at, "tolerance"), evaluator)
        case specs.PythonEvaluator():
            check_range(document, (*at, "score_range"))
            return check_callable(session, document, (*at, "callable"))
    return []


def _check_tolerance(document: Document, at: DataPath, relation: specs.MetamorphicRelation) -> None:
    if relation.relation == "same_score_within" and relation.tolerance is None:
        document.report(at, "`tolerance` is missing", "add it: how far the score may move")
    elif relation.relation in ("same_label", "same_output") and relation.tolerance is not None:
        document.report(at, f"`{relation.relation}` has no tolerance", "use `same_score_within` for numbers", key=True)


def check_range(document: Document, at: DataPath) -> None:
    if (bounds := document.get(*at)) and bounds[0] >= bounds[1]:
        document.report(at, f"`{at[-1]}` must go from low to high", "write it as `[lowest, highest]`")


def check_pattern(document: Document, at: DataPath) -> None:
    try:
        re.compile(document.get(*at))
    except (re.error, OverflowError, RecursionError) as error:
        document.report(at, f"invalid regular expression: {error}", "put `\\` before a bracket that is only text")


def check_json_schema(document: Document, at: DataPath) -> None:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    schema = document.get(*at)
    try:
        dialect = {"$schema": str(schema.get("$schema"))}
        validators.validator_for(dialect, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        document.report((*at, *error.absolute_path), f"invalid JSON Schema: {error.message}")
        return
    resolver = Registry[Any]().resolver_with_root(DRAFT202012.create_resource(schema))
    for path, reference in _references(schema, at):
        try:
            resolver.lookup(reference)
        except (Unresolvable, ValueError):
            hint = "references are never fetched; copy the target under `$defs`"
            document.report(path, f"`{reference}` is not within this schema", hint)


def _references(value: Any, at: DataPath) -> Iterator[tuple[DataPath, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if key in ("$ref", "$dynamicRef") and isinstance(item, str):
                yield (*at, key), item
            else:
                yield from _references(item, (*at, key))
