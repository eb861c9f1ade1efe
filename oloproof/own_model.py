"""This module writes specs around a user's own model and data, from a look at the data and at one output."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oloproof.starting_checks import starting_checks
from oloproof_files.paths import relative
from oloproof_files.rows import read_rows
from oloproof_files.source import DataFile
from oloproof_files.suite import Suite
from oloproof_runtime.engine.workers.messages import Batch
from oloproof_runtime.engine.workers.pool import Pool
from oloproof_runtime.runs.cases import as_input
from oloproof_runtime.systems.jobs import system_job
from oloproof_schema.base import CALLABLE_PATTERN
from oloproof_schema.canonical import decode, encode
from oloproof_schema.cells import Cells
from oloproof_schema.errors import InputError, listed, suggest
from oloproof_schema.fields import ABSENT, pluck, pluck_all
from oloproof_schema.runs.suite import DatasetSpec, SuiteStep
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


def draft_project(root: Path, given: str | Path, data: Path, expected: str | None) -> Draft:
    """`given` is a saved model's path, or else a `module:function`."""
    if not root.is_dir():
        raise InputError(f"there is no folder `{root}`", "name the folder that holds your model")
    system = _system(root, given)
    dataset = _dataset(root, relative(data if data.exists() else root / data, root), expected)
    suite = Suite(dataset.model_copy(update={"frame": system.takes_tables}), root)
    inputs, answers = list[Cells](), list[Any]()
    for cases in suite:
        inputs = inputs or [cases.cells["input"][row : row + 1] for row in range(min(len(cases), _MOST_TRIES))]
        answers += cases.values("expected")
    first = next((answer for answer in answers if answer is not None), None)
    if first is None:
        raise InputError(f"no case in {dataset.path} has an `expected`", "add the right answer to each case")
    read = SuiteStep(
        id="", summary="", dataset=dataset, digest=suite.digest, cases=suite.count, groups=0, dtypes=suite.dtypes
    )
    output = _first_output(root, system, [as_input(system, read, each) for each in inputs])
    output_field, expected_field = _fields(output, first, expected)
    values = [value for value in pluck_all(answers, expected_field) if value is not None and value is not ABSENT]
    if system.callable:
        _refuse_unlike(system.callable, pluck(output, output_field), values)
    checks = starting_checks(values, output, output_field, expected_field)
    name = root.resolve().name or "model"
    source = {"path": dataset.path, "expected": dataset.expected} if dataset.expected else dataset.path
    kind = f"model: {_yaml(system.model)}" if system.model else f"callable: {system.callable}"
    evaluators, rules = ("".join(f"  - {_yaml(each)}\n" for each in part) for part in (checks.evaluators, checks.rules))
    approximate = "allow_approximate_methods: true\n" * checks.is_approximate
    files = {
        "oloproof": f"project: {_yaml(name)}\ndataset: {_yaml(source)}\nsystem:\n  name: {_yaml(name)}\n  {kind}\n"
        f"evaluators:\n{evaluators}",
        "release": f"{approximate}rules:\n  # No constant answer clears these. Set your own bars.\n{rules}",
    }
    bars = " and ".join(f"{rule['metric']} of at least {rule['min']:g}" for rule in checks.rules)
    return Draft(
        {
            f"{stem}.yaml": f"# yaml-language-server: $schema=schema/{stem}.schema.json\nversion: 1\n{text}".encode()
            for stem, text in files.items()
        },
        [
            f"oloproof.yaml compares {f'`{output_field}` in the' if output_field else 'the whole'} output with "
            f"`{expected_field or 'expected'}`, in {len(answers):,} cases{checks.about}.",
            f"release.yaml asks for {bars}. Set your own bars there.",
        ],
    )


def _system(root: Path, given: str | Path) -> SystemSpec:
    if isinstance(given, Path):
        if not (path := given if given.exists() else root / given).exists():
            raise InputError(f"there is no file `{given}`")
        return SystemSpec(model=relative(path, root))
    if not re.fullmatch(CALLABLE_PATTERN, given):
        hint = "for `predict` in model/app.py, write `model.app:predict`; for a saved model, use --model"
        raise InputError(f"`{given}` is not of the form module:function", hint)
    return SystemSpec(callable=given)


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


def _first_output(root: Path, system: SystemSpec, inputs: list[Sequence[bytes]]) -> Any:
    """One case may fail for reasons of its own, such as an empty cell."""
    job, errors = system_job(system, concurrency=1, secrets=[], files={}), []
    with closing(Pool(job, root.absolute(), False)) as pool:
        for case in inputs:
            (reply,) = pool.call(iter([Batch(0, [0], case)]), 1)
            if not reply.errors:
                return decode(reply.outputs[0])
            errors.append(reply.errors[0])
    example = inputs[0][0].decode()[:200]
    hint = f"it is given one case's input, as in {example}; if it takes another form, wrap it"
    if system.model:
        hint = (
            f"it is given a table with rows such as {example}; if it needs other columns or types, write a `callable`"
        )
    raise InputError(f"{job.name} failed on the first cases: {errors[0]['type']}: {errors[0]['message']}", hint)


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
