"""This module holds plan files, as `plan` saves them and `run --plan` reads them."""

import os
from pathlib import Path

from pydantic import ValidationError

from oloproof.api import CompiledPlan, compile_sources
from oloproof_compiler.project import Sources
from oloproof_files.outputs import write_output
from oloproof_schema.base import Digest, Model
from oloproof_schema.canonical import decode, pretty
from oloproof_schema.errors import InputError, Place, listed
from oloproof_schema.runs.plan import RunPlan


class SavedPlan(Model):
    """The plan, and how it was compiled, so that `run --plan` can tell which inputs have changed since."""

    digest: Digest
    config: str
    policy: str | None
    overrides: list[str]
    plan: RunPlan


def save_plan(plan: RunPlan, sources: Sources, path: Path) -> None:
    saved = SavedPlan(
        digest=plan.digest,
        config=os.path.relpath(sources.config),
        policy=os.path.relpath(sources.policy, sources.root) if sources.policy else None,
        overrides=list(sources.overrides),
        plan=plan,
    )
    write_output(path, "saved plan", pretty(saved.plain()).encode())


def load_plan(path: Path, config: Path | None) -> CompiledPlan:
    place, hint = Place(str(path)), "make a new one with `oloproof plan`, and review it"
    try:
        saved = SavedPlan.model_validate(decode(path.read_bytes()))
    except (ValidationError, ValueError, RecursionError):
        raise InputError("this is not a plan that this release can run", hint, place) from None
    if saved.plan.digest != saved.digest:
        raise InputError("the plan was edited after it was saved", hint, place)
    config = config or Path(saved.config)
    policy = config.parent / saved.policy if saved.policy else None
    current = compile_sources(Sources(config, policy, overrides=saved.overrides))
    if current.digest != saved.digest:
        changed = sorted({item.path for item in {*saved.plan.inputs} ^ {*current.plan.inputs}})
        raise InputError(f"{listed(changed) or 'Oloproof or the plan'} changed after the plan was made", hint, place)
    return CompiledPlan(saved.plan, current.sources, current.warnings)
