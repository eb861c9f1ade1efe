"""This module compiles `labels export` and `labels import`, from the plan that the project's `run` has now."""

from oloproof_schema.errors import InputError, suggest
from oloproof_schema.labels.plan import ImportStep, SampleStep, Subject, name_of, subjects_of
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.plan import Plan, plan_for
from oloproof_schema.reading import Reading
from oloproof_schema.runs.plan import RunPlan, stored_step


def compile_export(current: RunPlan, reference: str, names: list[str], count: int, again: bool, for_page: bool) -> Plan:
    sample = SampleStep(
        id="sample",
        needs=["run"],
        summary="draw the items to label",
        current=current,
        subjects=[subject.id for subject in _chosen(current, names)],
        count=count,
        again=again,
        for_page=for_page,
    )
    return plan_for("labels", current.owner, [stored_step("run", reference), sample])


def compile_import(current: RunPlan, files: list[str], labelled_by: str | None, encoding: str | None) -> Plan:
    _chosen(current, [])
    try:
        reading = Reading(encoding=encoding)
    except ValueError:
        raise InputError(f"`{encoding}` is no text encoding", "try `cp1252` or `utf-16`") from None
    step = ImportStep(
        id="import",
        summary="add to the label files",
        current=current,
        files=files,
        labelled_by=labelled_by,
        reading=reading,
    )
    return plan_for("labels", current.owner, [step])


def _chosen(plan: RunPlan, names: list[str]) -> list[Subject]:
    """A transform's own name means all of its sizes."""
    if not (subjects := list(subjects_of(plan).values())):
        hint = "they are for image and text transforms, judges, and `python` evaluators that are not deterministic"
        raise InputError("nothing in this project takes labels", hint)
    known = [{name_of(s), s.copies.transform if isinstance(s, TransformStep) else name_of(s)} for s in subjects]
    for name in (name for name in names if not any(name in each for each in known)):
        if any(name in (step.copies.name, step.copies.transform) for step in plan.transforms.values()):
            raise InputError(f"`{name}` is declared: no one can label whether it keeps meaning")
        raise InputError(f"nothing called `{name}` takes labels", suggest(name, sorted(set[str]().union(*known))))
    return [subject for subject, each in zip(subjects, known, strict=True) if not names or each & set(names)]
