"""Cross-checks evaluators, and says what metric each one gives."""

import re
from collections.abc import Iterator
from typing import Any

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.session import Session
from oloproof_compiler.survey import Survey
from oloproof_compiler.systems.user_code import check_callable
from oloproof_schema.fields import slice_value
from oloproof_schema.scoring import spec as specs
from oloproof_schema.scoring.plan import Metric


def check_evaluator(
    session: Session, document: Document, at: DataPath, evaluator: specs.EvaluatorSpec, survey: Survey
) -> list[str]:
    """The project files that it reads."""
    if isinstance(evaluator, specs.ComparingEvaluator) and not (
        isinstance(evaluator, specs.Contains) and evaluator.value
    ):
        key = "expected_field" if evaluator.expected_field else "field"
        survey.require_field(document, (*at, key), "expected", evaluator.expected_path)
    match evaluator:
        case specs.Regex():
            check_pattern(document, (*at, "pattern"))
        case specs.JsonSchema():
            check_json_schema(document, (*at, "schema"))
        case specs.PredictiveClassRate():
            survey.count_slices(class_slice(evaluator)[0])
        case specs.PredictiveAbsoluteError():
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


def class_slice(evaluator: specs.PredictiveClassRate) -> tuple[str, str | None]:
    """The slice that holds the positive cases."""
    return ".".join(filter(None, ("expected", evaluator.expected_path))), slice_value(evaluator.positive)


def metric_of(evaluator: specs.EvaluatorSpec) -> Metric:
    scale: dict[str, Any] = {"counts_failed_calls": evaluator.on_execution_error == "fail"}
    if isinstance(evaluator, specs.PredictiveAbsoluteError):
        low, high = evaluator.target_range
        scale |= {"kind": "mean", "high": high - low, "lower_is_better": True}
    elif isinstance(evaluator, specs.PythonEvaluator):
        scale |= {"lower_is_better": evaluator.direction == "lower", "direction_declared": bool(evaluator.direction)}
        if evaluator.score_range:
            scale |= {"kind": "mean", "low": evaluator.score_range[0], "high": evaluator.score_range[1]}
    return Metric(name=evaluator.criterion, evaluator=evaluator.type, description=evaluator.description, **scale)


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
