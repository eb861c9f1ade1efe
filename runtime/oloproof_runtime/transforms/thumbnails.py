"""Stores small pictures of some pairs for reports: the first few, and the first of those that broke each relation."""

from oloproof_runtime.context import Context
from oloproof_runtime.transforms.image_files import Picture, copier_for, in_parallel
from oloproof_runtime.transforms.inputs import Inputs
from oloproof_runtime.transforms.pixels import png, thumbnail
from oloproof_schema.canonical import encode_lines
from oloproof_schema.evidence.table import copy_column, score_column
from oloproof_schema.plans.run import RunPlan, TransformStep

_LONGEST_SIDE = 256
_FIRST_PAIRS = 20
_BROKEN_PAIRS = 100


def store_thumbnails(step: TransformStep, plan: RunPlan, context: Context) -> None:
    table, copier = context.table, copier_for(step, plan, context.root)
    metrics = [metric for metric in plan.metrics if metric.copies == step.copies]

    def stored(picture: Picture) -> dict[str, str]:
        original, copy = (table.attach(png(thumbnail(image, _LONGEST_SIDE), 3)) for image in copier.pair(picture))
        return {"original": original, "copy": copy}

    room = {None: _FIRST_PAIRS} | {metric.name: _BROKEN_PAIRS for metric in metrics}
    columns = map(table.lines, ("id", "input", copy_column("input", step.copies.name)))
    for chunk, (ids, lines, copies) in enumerate(zip(*columns, strict=True)):
        changed = [row for row, copy in enumerate(copies) if copy != b"null"]
        candidates: dict[str | None, list[int]] = {None: changed}
        for metric in metrics:
            scores = table.chunk(score_column(metric.name), chunk)
            candidates[metric.name] = [row for row in changed if scores[row] == metric.lower_is_better]
        rows = {row for name, each in candidates.items() for row in each[: room[name]]}
        room = {name: max(room[name] - len(each), 0) for name, each in candidates.items()}
        pictures = copier.pictures(Inputs(ids, lines), table.chunk("files", chunk))
        wanted = list({picture for row in rows if (picture := pictures[row])})
        cells = dict(zip(wanted, in_parallel(stored, wanted), strict=True))
        column = [picture and cells.get(picture) for picture in pictures]
        table.put(copy_column("image", step.copies.name), chunk, encode_lines(column))
