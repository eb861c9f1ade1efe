"""This module gives every case a perturbed copy, or null where the transform changes nothing."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.metamorphic.inputs import Inputs
from oloproof_runtime.metamorphic.tabular import move_numbers, swap_categories
from oloproof_runtime.metamorphic.text import edit_text
from oloproof_runtime.runs.cases import Copied, Worked
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.table import copy_column

_PERTURBERS: dict[str, Callable[[Inputs, Any, TransformStep], None]] = {
    "numbers": move_numbers,
    "categories": swap_categories,
    "text": edit_text,
}


def prepare(step: TransformStep, context: Context) -> None:
    """The first transform of images checks them for all."""
    plan = context.plan_as(RunPlan)
    if step is next((each for each in plan.transforms.values() if each.perturb.takes == "image"), None):
        from oloproof_runtime.metamorphic.image_files import check_images

        check_images(plan, context.root)


def run(step: TransformStep, context: Context, needs: Needs) -> Copied:
    worked, scratch = Worked.from_needs(needs), context.cleanup.enter_context(ExitStack())
    table = worked.columns
    perturb_images = _image_perturber(step, context, table, scratch) if step.perturb.takes == "image" else None
    for chunk, (ids, lines) in enumerate(zip(table.cells("id"), table.cells("input"), strict=True)):
        inputs = Inputs(ids.lines, lines.lines)
        if perturb_images:
            perturb_images(inputs, chunk)
        else:
            _PERTURBERS[step.perturb.takes](inputs, step.perturb, step)
        table.put(copy_column("input", step.copies.name), chunk, inputs.copies())
        context.options.progress(step.id, sum(table.sizes[: chunk + 1]), sum(table.sizes))
    return Copied(table, worked.resumption, scratch)


def _image_perturber(
    step: TransformStep, context: Context, table: Columns, scratch: ExitStack
) -> Callable[[Inputs, int], None]:
    from oloproof_files.images import over_images
    from oloproof_runtime.metamorphic.image_files import ImageCopier

    copier, sizes = ImageCopier(step, context.plan_as(RunPlan), context.root), table.sizes
    scratch.enter_context(copier.scratch())
    written: dict[tuple[str, int], str | None] = {}

    def perturb(inputs: Inputs, chunk: int) -> None:
        pictures = copier.pictures(inputs, table.chunk("files", chunk).values)
        fresh = {(p.digest, p.seed): p for p in pictures if p and (p.digest, p.seed) not in written}
        files = over_images(partial(copier.write, among=sum(sizes)), list(fresh.values()))
        for done, (key, name) in enumerate(zip(fresh, files, strict=True)):
            written[key] = name
            context.options.progress(step.id, sum(sizes[:chunk]) + done * sizes[chunk] // len(fresh), sum(sizes))
        names = [
            copier.path_for_system(p, name) if p and (name := written[p.digest, p.seed]) else None for p in pictures
        ]
        inputs.replace(step.copies.field, names)

    return perturb
