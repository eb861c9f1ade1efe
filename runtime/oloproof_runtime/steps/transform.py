"""Gives every case a perturbed copy, or null where the transform changes nothing."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from oloproof_runtime.context import Context
from oloproof_runtime.transforms.inputs import Inputs
from oloproof_runtime.transforms.tabular import move_numbers, swap_categories
from oloproof_runtime.transforms.text import edit_text
from oloproof_schema.evidence.table import copy_column
from oloproof_schema.plans.run import RunPlan, TransformStep

_PERTURBERS: dict[str, Callable[[Inputs, Any, TransformStep], None]] = {
    "numbers": move_numbers,
    "categories": swap_categories,
    "text": edit_text,
}


def prepare(step: TransformStep, context: Context) -> None:
    if step.perturb.takes == "image" and "images_checked" not in context.outcomes:
        from oloproof_runtime.transforms.image_checks import check_images

        assert isinstance(context.plan, RunPlan)
        check_images(context.plan, context.root)
        context.outcomes["images_checked"] = True


def run(step: TransformStep, context: Context) -> None:
    """Leaves an ExitStack that the call on these copies closes."""
    table = context.table
    scratch = context.outcomes[step.id] = context.cleanup.enter_context(ExitStack())
    perturb_images = _image_perturber(step, context, scratch) if step.perturb.takes == "image" else None
    for chunk, (ids, lines) in enumerate(zip(table.lines("id"), table.lines("input"), strict=True)):
        inputs = Inputs(ids, lines)
        if perturb_images:
            perturb_images(inputs, chunk)
        else:
            _PERTURBERS[step.perturb.takes](inputs, step.perturb, step)
        table.put(copy_column("input", step.copies.name), chunk, inputs.copies())
        context.options.progress(step.id, sum(table.sizes[: chunk + 1]), sum(table.sizes))


def _image_perturber(step: TransformStep, context: Context, scratch: ExitStack) -> Callable[[Inputs, int], None]:
    from oloproof_runtime.transforms.image_files import copier_for, in_parallel

    assert isinstance(context.plan, RunPlan)
    copier, sizes = copier_for(step, context.plan, context.root), context.table.sizes
    scratch.enter_context(copier.scratch())
    written: dict[tuple[str, int], str | None] = {}

    def perturb(inputs: Inputs, chunk: int) -> None:
        pictures = copier.pictures(inputs, context.table.chunk("files", chunk))
        fresh = {(p.digest, p.seed): p for p in pictures if p and (p.digest, p.seed) not in written}
        files = in_parallel(partial(copier.write, among=sum(sizes)), fresh.values())
        for done, (key, name) in enumerate(zip(fresh, files, strict=True)):
            written[key] = name
            context.options.progress(step.id, sum(sizes[:chunk]) + done * sizes[chunk] // len(fresh), sum(sizes))
        names = [
            copier.path_for_system(p, name) if p and (name := written[p.digest, p.seed]) else None for p in pictures
        ]
        inputs.replace(step.copies.field, names)

    return perturb
