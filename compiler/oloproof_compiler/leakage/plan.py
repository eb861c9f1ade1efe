"""This module compiles a run's leakage step, and `leakage check`, which needs no model or policy."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError

from oloproof_compiler.document import Document
from oloproof_compiler.runs.outline import owner_of
from oloproof_compiler.session import Session
from oloproof_compiler.survey import Survey
from oloproof_files.outputs import is_among, refuse_input
from oloproof_files.paths import files_under, relative
from oloproof_files.source import suffix_of
from oloproof_schema.base import Model
from oloproof_schema.errors import Diagnostic, InputError, Place
from oloproof_schema.leakage.plan import CleanSuiteStep, LeakagePlan, LeakageStep
from oloproof_schema.leakage.spec import LeakageSpec
from oloproof_schema.plan import Step
from oloproof_schema.runs.suite import DatasetSource, SuiteStep


class _Needed(Model):
    model_config = ConfigDict(extra="ignore")

    dataset: DatasetSource
    leakage: LeakageSpec | None = None


def compile_leakage(
    config: Path, training: Sequence[Path], flags: Mapping[str, Any], record: bool, clean_suite: Path | None
) -> LeakagePlan:
    """`training` and `flags` come from the command line, and replace what the spec says."""
    session = Session(config.absolute().parent)
    hint = "it names the suite; run `oloproof init`, or name the file with --config"
    document = session.checked(session.load(config, hint))
    spec = session.checked(document.validate(_Needed))
    for path in (path for path in training if not os.path.exists(path)):
        session.problems.append(Diagnostic("there is no such file", Place(str(path))))
    names = [relative(path, session.root) for path in training if os.path.exists(path)]
    if not training and spec.leakage:
        names = declared_training(session, document, spec.leakage)
    elif not training:
        hint = f"give --training FILE, or add `leakage: {{training: [FILE]}}` to {config.name}"
        session.problems.append(Diagnostic("no training data is named", hint=hint))
    check = _with_flags(spec.leakage or LeakageSpec(training=[]), {**flags, "training": names})
    suite = Survey(session).run(document, spec.dataset)
    step = step_of(session, check)
    suite = session.checked(suite)
    declared = spec.leakage is not None and check.flags() == spec.leakage.flags()
    if spec.leakage and training:
        declared &= names == [relative(session.root / name, session.root) for name in spec.leakage.training]
    steps: list[Step] = [step.model_copy(update={"declared": declared, "record": record})]
    if clean_suite:
        _check_destination(clean_suite, session, suite)
        name = relative(clean_suite.resolve(), session.root.resolve())
        summary = "write the suite without the leaked cases"
        steps.append(CleanSuiteStep(id="clean-suite", needs=[step.id], summary=summary, path=name))
    project, spec_file = owner_of(document)
    return LeakagePlan(project=project, spec_file=spec_file, inputs=session.inputs, suite=suite, steps=steps)


def _check_destination(path: Path, session: Session, suite: SuiteStep) -> None:
    inputs = [session.root / item.path for item in session.inputs]
    refuse_input(path, [*inputs, *(file for folder in inputs for file in files_under(folder))])
    if any(is_among(folder, inputs) for folder in path.resolve().parents):
        raise InputError("the clean suite would become training data", "write it to another folder", Place(str(path)))
    source = session.root / suite.dataset.path
    if source.is_dir() or (suffix := suffix_of(source)) == ".xlsx":
        hint = "set `max_leaked_share` in the policy instead, or remove the cases that --json lists"
        raise InputError("--write-clean copies one text or Parquet file, not a folder or a workbook", hint)
    if suffix_of(path) != suffix:
        raise InputError("the clean suite keeps the suite's format", f"end its name in {suffix}", Place(str(path)))


def _with_flags(check: LeakageSpec, flags: Mapping[str, Any]) -> LeakageSpec:
    try:
        check = LeakageSpec.model_validate(check.plain() | dict(flags))
    except ValidationError as failure:
        error = failure.errors()[0]
        flag = str(error["loc"][0]).removesuffix("s")
        raise InputError(f"--{flag} {error['msg'].removeprefix('Input ').removeprefix('Value error, ')}") from None
    if "tolerance" in flags and not check.near:
        raise InputError("--tolerance applies only to near duplicates", "add --near")
    return check


def leakage_step(session: Session, document: Document, check: LeakageSpec) -> LeakageStep:
    return step_of(session, check.model_copy(update={"training": declared_training(session, document, check)}))


def declared_training(session: Session, document: Document, check: LeakageSpec) -> list[str]:
    if not check.training:
        document.report(("leakage", "training"), "`training` names no file", "list the training data")
    found = [session.find(document, ("leakage", "training", index), name) for index, name in enumerate(check.training)]
    return [name for name in found if name]


def step_of(session: Session, check: LeakageSpec) -> LeakageStep:
    """`check` names its files from the project's folder."""
    training = list(dict.fromkeys(check.training))
    for name in training:
        if any(item.path == name and item.kind == "suite" for item in session.inputs):
            session.problems.append(Diagnostic("this is the suite itself", Place(name), "name the training data"))
        elif not session.read_file(name) and not session.failed:
            hint = "save it first, since a record holds the digest of what was checked"
            session.problems.append(Diagnostic("the training data must be a file or a folder", Place(name), hint))
    near = " and their near duplicates" if check.near else ""
    return LeakageStep(
        id="leakage",
        summary=f"look for the cases{near} in {', '.join(training)}",
        check=check.model_copy(update={"training": training}),
    )
