"""This module stores small pictures of some pairs for reports: the first few, and the first of those that broke each
relation.
"""

from pathlib import Path

from oloproof_files.bulk import in_parallel
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.metamorphic.image_files import ImageCopier, Picture
from oloproof_runtime.metamorphic.inputs import Inputs
from oloproof_runtime.metamorphic.pixels import png, thumbnail
from oloproof_schema.canonical import encode_lines
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.table import copy_column, score_column

_LONGEST_SIDE = 256
_FIRST_PAIRS = 20
_BROKEN_PAIRS = 100


def store_thumbnails(step: TransformStep, plan: RunPlan, root: Path, table: Columns) -> None:
    copier = ImageCopier(step, plan, root)
    metrics = [metric for metric in plan.metrics if metric.copies == step.copies]

    def stored(picture: Picture) -> dict[str, str]:
        original, copy = (table.attach(png(thumbnail(image, _LONGEST_SIDE), 3)) for image in copier.pair(picture))
        return {"original": original, "copy": copy}

    room = {None: _FIRST_PAIRS} | {metric.name: _BROKEN_PAIRS for metric in metrics}
    columns = map(table.cells, ("id", "input", copy_column("input", step.copies.name)))
    for chunk, (ids, lines, copies) in enumerate(zip(*columns, strict=True)):
        changed = [row for row, copy in enumerate(copies) if copy != b"null"]
        candidates: dict[str | None, list[int]] = {None: changed}
        for metric in metrics:
            scores = table.chunk(score_column(metric.name), chunk).values
            candidates[metric.name] = [row for row in changed if metric.failed(scores[row])]
        rows = {row for name, each in candidates.items() for row in each[: room[name]]}
        room = {name: max(room[name] - len(each), 0) for name, each in candidates.items()}
        pictures = copier.pictures(Inputs(ids.lines, lines.lines), table.chunk("files", chunk).values)
        wanted = list({picture for row in rows if (picture := pictures[row])})
        cells = dict(zip(wanted, in_parallel(stored, wanted), strict=True))
        column = [picture and cells.get(picture) for picture in pictures]
        table.put(copy_column("image", step.copies.name), chunk, encode_lines(column))
