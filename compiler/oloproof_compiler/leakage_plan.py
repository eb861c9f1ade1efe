"""Compiles `leakage check`. It reads only `dataset` and `leakage`, so it works before there is a model or a policy."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError

from oloproof_compiler.leakage_step import declared_training, step_of
from oloproof_compiler.session import Session
from oloproof_compiler.suite_survey import Survey
from oloproof_schema.base import Model
from oloproof_schema.data.files import relative
from oloproof_schema.errors import Diagnostic, InputError, Place
from oloproof_schema.plans.base import Calls
from oloproof_schema.plans.leakage import LeakagePlan
from oloproof_schema.specs.dataset import DatasetSource
from oloproof_schema.specs.leakage import LeakageSpec


class _Needed(Model):
    model_config = ConfigDict(extra="ignore")

    dataset: DatasetSource
    leakage: LeakageSpec | None = None


def compile_leakage(config: Path, training: Sequence[Path], flags: Mapping[str, Any], record: bool) -> LeakagePlan:
    """`training` and `flags` come from the command line, and replace what the spec says."""
    session = Session(config.absolute().parent)
    document = session.load(config, "it names the suite; run `oloproof init`, or name the file with --config")
    spec = document.validate(_Needed) if document else None
    if not (document and spec):
        raise InputError(session.diagnostics())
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
    if session.failed or not suite:
        raise InputError(session.diagnostics())
    declared = spec.leakage is not None and check.flags() == spec.leakage.flags()
    declared = declared and (not training or names == _as_declared(spec.leakage, session))
    return LeakagePlan(
        project=str(document.get("project") or session.root.name),
        inputs=session.inputs,
        calls=Calls(),
        suite=suite,
        steps=[step.model_copy(update={"needs": [], "declared": declared, "record": record})],
    )


def _as_declared(check: LeakageSpec | None, session: Session) -> list[str]:
    return [relative(session.root / name, session.root) for name in check.training] if check else []


def _with_flags(check: LeakageSpec, flags: Mapping[str, Any]) -> LeakageSpec:
    try:
        check = LeakageSpec.model_validate(check.plain() | dict(flags))
    except ValidationError as failure:
        error = failure.errors()[0]
        flag = str(error["loc"][0]).removesuffix("s")
        raise InputError(f"--{flag} {error['msg'].partition(' ')[2]}") from None
    if "tolerance" in flags and not check.near:
        raise InputError("--tolerance applies only to near duplicates", "add --near")
    return check
