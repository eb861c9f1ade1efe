"""Draws a sample of a run's items, and lays each out for a labeller."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from heapq import nsmallest
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image

from oloproof_runtime.labelling.items import Item, Subject, items_of, name_of
from oloproof_runtime.store.store import Store
from oloproof_runtime.transforms.image_files import Picture, copier_for, in_parallel, media_of, open_named
from oloproof_runtime.transforms.inputs import Inputs
from oloproof_runtime.transforms.pixels import png, thumbnail
from oloproof_schema.canonical import pretty
from oloproof_schema.data.label_tasks import Exhibit, LabelTask
from oloproof_schema.data.media import IMAGE_SUFFIXES
from oloproof_schema.evidence.table import Table
from oloproof_schema.fields import pluck
from oloproof_schema.plans.run import RunPlan, ScoreStep, TransformStep

_LONGEST_SIDE_IN_PAGE = 1600
_MOST_LOSSLESS_PIXELS_IN_PAGE = 512 * 512


def sample(subject: Subject, table: Table, store: Store, labelled: Collection[str], count: int) -> list[Item]:
    """Ids are digests, so the lowest are a random sample that owes nothing to outcomes or to the suite's order.

    Another export goes on where the labels end, and two people who export get the same items.
    """
    seen = set(labelled)

    def fresh() -> Iterator[Item]:
        for item in items_of(subject, table, store):
            if item.id not in seen:
                seen.add(item.id)
                yield item

    return nsmallest(count, fresh(), key=lambda item: item.id)


@dataclass
class TaskMaker:
    """For a run of the project as it is now, since images are perturbed again at full size."""

    plan: RunPlan
    table: Table
    store: Store
    root: Path
    for_page: bool

    def tasks(self, subject: Subject, items: list[Item]) -> list[LabelTask]:
        if isinstance(subject, ScoreStep):
            return list(in_parallel(lambda item: self._output(subject, item), items))
        pictures = self._pictures(subject, items) if subject.perturb.takes == "image" else {}
        return list(in_parallel(lambda item: self._pair(subject, item, pictures.get(item.id)), items))

    def _pictures(self, step: TransformStep, items: list[Item]) -> dict[str, Picture | None]:
        copier, pictures = copier_for(step, self.plan, self.root), {}
        for chunk in {item.chunk for item in items}:
            ids, lines = (self.store.read(self.table.columns[name][chunk]).splitlines() for name in ("id", "input"))
            for item in (item for item in items if item.chunk == chunk):
                (pictures[item.id],) = copier.pictures(Inputs([ids[item.row]], [lines[item.row]]), [item.files])
        return pictures

    def _pair(self, step: TransformStep, item: Item, picture: Picture | None) -> LabelTask:
        whole, path = item.shown["input"], step.copies.field
        if picture:
            original, copy = copier_for(step, self.plan, self.root).pair(picture)
            sides = self._image("Original", original), self._image("Copy", copy)
        else:
            sides = _text("Original", pluck(whole, path)), _text("Copy", pluck(item.shown["copy"], path))
        has_more = isinstance(whole, dict | list) and (len(whole) > 1 or "." in (path or ""))
        others = [name for name in item.files if not picture or name != picture.name]
        return LabelTask(
            item.id,
            name_of(step),
            item.case,
            "Does the copy call for the same answer as the original?",
            step.description or "Answer no if something that decides the answer was lost, added or changed.",
            sides,
            is_pair=True,
            context=[*([_text("The whole input", whole)] if has_more else []), *self._images_named(others)],
        )

    def _output(self, step: ScoreStep, item: Item) -> LabelTask:
        metric, shown = step.metric, {key: _text(key.capitalize(), value) for key, value in item.shown.items()}
        scale = (metric.low, metric.high) if metric.kind == "mean" else None
        ask = f"What score, from {metric.low:g} to {metric.high:g}, does the output earn for" if scale else None
        return LabelTask(
            item.id,
            metric.name,
            item.case,
            f"{ask or 'Does the output pass'} “{metric.name}”?",
            step.rubric or metric.description or "",
            (shown.pop("input"), shown.pop("output")),
            is_pair=False,
            context=[*self._images_named(list(item.files)), *shown.values()],
            scale=scale,
        )

    def _images_named(self, names: list[str]) -> list[Exhibit]:
        media = media_of(self.plan, self.root)
        images = [name for name in names if name.rpartition(".")[2].lower() in IMAGE_SUFFIXES]
        return [self._image(name, open_named(media, name)) for name in images]

    def _image(self, title: str, image: Image.Image) -> Exhibit:
        if not self.for_page or image.width * image.height <= _MOST_LOSSLESS_PIXELS_IN_PAGE:
            return Exhibit(title, image=png(image, 3))
        buffer = BytesIO()
        thumbnail(image, _LONGEST_SIDE_IN_PAGE).save(buffer, "JPEG", quality=92, subsampling=0, comment=b"")
        return Exhibit(title, image=buffer.getvalue(), suffix="jpeg")


def _text(title: str, value: Any) -> Exhibit:
    return Exhibit(title, value if isinstance(value, str) else pretty(value).rstrip())
