"""Writes specs around a user's own function and data, from a look at the data and at one output."""

import json
import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oloproof_files.paths import relative
from oloproof_files.rows import read_rows
from oloproof_files.source import DataFile
from oloproof_files.suite import Suite
from oloproof_runtime.engine.workers.messages import Batch
from oloproof_runtime.engine.workers.pool import Pool
from oloproof_runtime.systems.jobs import system_job
from oloproof_schema.base import CALLABLE_PATTERN
from oloproof_schema.canonical import decode, encode
from oloproof_schema.errors import InputError, listed, suggest
from oloproof_schema.fields import is_number, pluck_all
from oloproof_schema.runs.suite import DatasetSpec
from oloproof_schema.systems.spec import SystemSpec

_MOST_TRIES = 3
_ANSWER_NAMES = ("expected", "label", "target", "class", "y", "answer", "ground_truth")
_OUTPUT_NAMES = ("label", "prediction", "predicted", "answer", "output", "class", "value")
_PLAIN_YAML = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)$)[A-Za-z_][\w/-]*(\.[\w/-]+)*", re.ASCII)


@dataclass
class Draft:
    files: dict[str, bytes] = field(default_factory=dict)
    choices: list[str] = field(default_factory=list)
    """What was guessed, for the user to check."""


def draft_project(root: Path, system: str, data: Path, expected: str | None) -> Draft:
    if not re.fullmatch(CALLABLE_PATTERN, system):
        hint = "for `predict` in model/app.py, write `model.app:predict`"
        raise InputError(f"`{system}` is not of the form module:function", hint)
    if not root.is_dir():
        raise InputError(f"there is no folder `{root}`", "name the folder from which the module can be imported")
    dataset = _dataset(root, relative(data if data.exists() else root / data, root), expected)
    inputs, answers = list[Any](), list[Any]()
    for cases in Suite(dataset, root):
        inputs = inputs or cases.values["input"]
        answers += cases.values["expected"]
    first = next((answer for answer in answers if answer is not None), None)
    if first is None:
        raise InputError(f"no case in {dataset.path} has an `expected`", "add the right answer to each case")
    output = _first_output(root, system, inputs)
    output_field, expected_field = _fields(output, first, expected)
    values = pluck_all(answers, expected_field)
    evaluator, rule = _check(values)
    fields = {
        "field": output_field,
        "expected_field": None if expected_field == output_field else expected_field or ".",
    }
    _refuse_unlike(system, pluck_all([output], output_field)[0], values)
    evaluator |= {key: value for key, value in fields.items() if value or (key == "field" and "max" in rule)}
    name = root.resolve().name or "model"
    source = {"path": dataset.path, "expected": dataset.expected} if dataset.expected else dataset.path
    config = f"project: {_yaml(name)}\ndataset: {_yaml(source)}\nsystem:\n  name: {_yaml(name)}\n  callable: {system}\n"
    files = {
        "oloproof": f"{config}evaluators:\n  - {_yaml(evaluator)}\n",
        "release": f"rules:\n  # A place to start. Set the bar that a release of yours must meet.\n  - {_yaml(rule)}\n",
    }
    bar = f"an error of at most {rule['max']:g}" if "max" in rule else f"{rule['min']:.0%} correct"
    return Draft(
        {
            f"{stem}.yaml": f"# yaml-language-server: $schema=schema/{stem}.schema.json\nversion: 1\n{text}".encode()
            for stem, text in files.items()
        },
        [
            f"oloproof.yaml compares {f'`{output_field}` in the' if output_field else 'the whole'} output with "
            f"`{expected_field or 'expected'}`, in {len(answers):,} cases.",
            f"release.yaml asks for {bar}. Set your own bar there.",
        ],
    )


def _dataset(root: Path, name: str, expected: str | None) -> DatasetSpec:
    rows = next(read_rows(DataFile(root / name, name, {"id": "text"})), None)
    columns = list(dict.fromkeys(key for row in (rows.values if rows else ()) for key in row))
    roles = {column.partition(".")[0] for column in columns}
    if not columns or {"input", "expected"} <= roles <= {"id", "input", "expected", "metadata", "group_id"}:
        return DatasetSpec(path=name)
    if expected and expected not in columns:
        raise InputError(f"{name} has no column `{expected}`", suggest(expected, columns))
    likely = [expected] if expected else [column for column in columns if column.lower() in _ANSWER_NAMES]
    if len(likely) != 1:
        hint = f"name it with --expected COLUMN, one of {listed(likely or columns)}"
        raise InputError(f"cannot tell which column of {name} holds the right answer", hint)
    return DatasetSpec(path=name, expected=likely)


def _first_output(root: Path, system: str, inputs: list[Any]) -> Any:
    """One case may fail for reasons of its own, such as an empty cell."""
    job, errors = system_job(SystemSpec(callable=system), concurrency=1, secrets=[], files={}), []
    with closing(Pool(job, root.absolute(), False)) as pool:
        for value in inputs[:_MOST_TRIES]:
            (reply,) = pool.call(iter([Batch(0, [0], [encode(value)])]), 1)
            if not reply.errors:
                return decode(reply.outputs[0])
            errors.append(reply.errors[0])
    hint = f"it is given one case's input, as in {encode(inputs[0]).decode()[:200]}; if it takes another form, wrap it"
    raise InputError(f"`{system}` failed on the first cases: {errors[0]['type']}: {errors[0]['message']}", hint)


def _fields(output: Any, answer: Any, named: str | None) -> tuple[str | None, str | None]:
    """Where the prediction is in an output, and the right answer in `expected`. None is the whole value."""
    outputs, answers = (list(value) if isinstance(value, dict) else [] for value in (output, answer))
    if named and named not in answers and answers:
        raise InputError(f"`expected` has no field `{named}`", suggest(named, answers))
    if not named and len(answers) > 1 and set(outputs) == set(answers):
        return None, None
    shared = [key for key in answers if key in outputs]
    expected = (named or _likeliest(shared or answers, _ANSWER_NAMES)) if answers else None
    if answers and not expected:
        raise InputError(
            "cannot tell which field of `expected` to score", f"name one of {listed(answers)} with --expected"
        )
    found = expected if expected in outputs else _likeliest(outputs, _OUTPUT_NAMES)
    if outputs and not found:
        hint = f"return the prediction alone, or under the key `{expected or 'label'}`"
        raise InputError(f"cannot tell which of the output's {listed(outputs)} is the prediction", hint)
    return found, expected


def _likeliest(keys: list[str], usual: Iterable[str]) -> str | None:
    return keys[0] if len(keys) == 1 else next((key for name in usual for key in keys if key.lower() == name), None)


def _check(answers: list[Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """An evaluator and a rule. Fractions, or more whole numbers than classes could well be, mean a regression."""
    numbers = {answer for answer in answers if is_number(answer)}
    is_numeric = len(numbers) > 2 and not any(isinstance(answer, str | bool | list | dict) for answer in answers)
    has_gaps = is_numeric and max(numbers) - min(numbers) + 1 > len(numbers) > 20 and len(numbers) > len(answers) / 4
    if has_gaps or (is_numeric and any(number % 1 for number in numbers)):
        low, high = min(numbers), max(numbers)
        evaluator = {"type": "predictive_absolute_error", "criterion": "error", "target_range": [low, high]}
        return evaluator, {"id": "accurate", "metric": "error", "max": float(f"{(high - low) / 5:.2g}")}
    return {"type": "exact_match", "criterion": "correct"}, {"id": "accurate", "metric": "correct", "min": 0.8}


def _refuse_unlike(system: str, prediction: Any, answers: list[Any]) -> None:
    """Such a project would fail every case, whatever the model's worth."""
    kinds = {float if type(answer) is int else type(answer) for answer in answers}
    if prediction is not None and (float if type(prediction) is int else type(prediction)) not in kinds:
        example = next(answer for answer in answers if isinstance(answer, str | int | float | list | dict))
        given, wanted = (encode(value).decode()[:60] for value in (prediction, example))
        hint = "return one prediction for one input, in the form that the data has"
        raise InputError(f"`{system}` gave {given}, which cannot equal an expected value such as {wanted}", hint)


def _yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    return value if isinstance(value, str) and _PLAIN_YAML.fullmatch(value) else json.dumps(value)
