"""This module draws a sample of a run's items, and lays each out for a labeller."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from heapq import nsmallest
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image

from oloproof_files.bulk import in_parallel
from oloproof_files.labels import read_labels
from oloproof_files.media import IMAGE_SUFFIXES, MediaFiles
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.labels.items import Item, items_of
from oloproof_runtime.metamorphic.image_files import ImageCopier, Picture, open_named
from oloproof_runtime.metamorphic.inputs import Inputs
from oloproof_runtime.metamorphic.pixels import png, thumbnail
from oloproof_runtime.runs.stored import Measured, StoredRun
from oloproof_schema.canonical import pretty
from oloproof_schema.chats import turns_of
from oloproof_schema.errors import InputError
from oloproof_schema.fields import pluck
from oloproof_schema.labels.plan import SampleStep, Subject, name_of, subjects_of
from oloproof_schema.labels.record import Exhibit, LabelTask, Sampled
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.scoring.plan import ScoreStep

_LONGEST_SIDE_IN_PAGE = 1600
_MOST_LOSSLESS_PIXELS_IN_PAGE = 512 * 512


def run(step: SampleStep, context: Context, needs: Needs) -> Sampled:
    measured, root = needs.first(StoredRun), context.root
    if measured.changes(step.current, root).keys() - {"system"}:
        message = f"the suite, transforms or evaluators changed after run {measured.id[:12]}"
        raise InputError(message, "run `oloproof run` again, so that the labels are about what is there now")
    maker, sampled = TaskMaker(replace(measured, plan=step.current), root, step.for_page), Sampled(measured.id, [], {})
    for subject in map(subjects_of(step.current).__getitem__, step.subjects):
        labelled = () if step.again else {label.item for label in read_labels(root, str(subject.labels))}
        items = _sample(subject, measured, labelled, step.count or measured.table.cases)
        sampled.tasks.extend(maker.tasks(subject, items))
        sampled.counts[name_of(subject)] = len(items)
    if not sampled.tasks:
        raise InputError("there is nothing left to label", "add cases, or get a second opinion with --again")
    return sampled


def _sample(subject: Subject, run: Measured, labelled: Collection[str], count: int) -> list[Item]:
    """Ids are digests, so the lowest are a random sample that owes nothing to outcomes or to the suite's order.

    Another export goes on where the labels end, and two people who export get the same items.
    """
    seen = set(labelled)

    def fresh() -> Iterator[Item]:
        for item in items_of(subject, run):
            if item.id not in seen:
                seen.add(item.id)
                yield item

    return nsmallest(count, fresh(), key=lambda item: item.id)


@dataclass
class TaskMaker:
    """For a run of the project as it is now, since images are perturbed again at full size."""

    run: Measured
    root: Path
    for_page: bool

    def tasks(self, subject: Subject, items: list[Item]) -> list[LabelTask]:
        if isinstance(subject, ScoreStep):
            return list(in_parallel(lambda item: self._output(subject, item), items))
        pictures = self._pictures(subject, items) if subject.perturb.takes == "image" else {}
        return list(in_parallel(lambda item: self._pair(subject, item, pictures.get(item.id)), items))

    def _pictures(self, step: TransformStep, items: list[Item]) -> dict[str, Picture | None]:
        store, table = self.run.store, self.run.table
        copier, pictures = ImageCopier(step, self.run.plan, self.root), {}
        for chunk in {item.chunk for item in items}:
            ids, lines = (store.cells(table.columns[name][chunk]).lines for name in ("id", "input"))
            for item in (item for item in items if item.chunk == chunk):
                (pictures[item.id],) = copier.pictures(Inputs([ids[item.row]], [lines[item.row]]), [item.files])
        return pictures

    def _pair(self, step: TransformStep, item: Item, picture: Picture | None) -> LabelTask:
        whole, path = item.shown["input"], step.copies.field
        if picture:
            original, copy = ImageCopier(step, self.run.plan, self.root).pair(picture)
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
        scale = None if metric.passes_or_fails else (metric.low, metric.high)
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
        media = MediaFiles.of(self.run.plan.suite.dataset, self.root)
        images = [name for name in names if name.rpartition(".")[2].lower() in IMAGE_SUFFIXES]
        return [self._image(name, open_named(media, name)) for name in images]

    def _image(self, title: str, image: Image.Image) -> Exhibit:
        if not self.for_page or image.width * image.height <= _MOST_LOSSLESS_PIXELS_IN_PAGE:
            return Exhibit(title, image=png(image, 3))
        buffer = BytesIO()
        thumbnail(image, _LONGEST_SIDE_IN_PAGE).save(buffer, "JPEG", quality=92, subsampling=0, comment=b"")
        return Exhibit(title, image=buffer.getvalue(), suffix="jpeg")


def _text(title: str, value: Any) -> Exhibit:
    return Exhibit(title, _readable(value))


def _readable(value: Any) -> str:
    if turns := turns_of(value):
        return "\n\n".join(f"{role}: {text}" for role, text in turns)
    if isinstance(value, dict) and any(map(turns_of, value.values())):
        return "\n\n".join(f"[{key}]\n{_readable(item)}" for key, item in value.items())
    return value if isinstance(value, str) else pretty(value).rstrip()
