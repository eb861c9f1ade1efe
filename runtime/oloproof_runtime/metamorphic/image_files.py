"""This module makes perturbed images as files, which exist only while the system is called on them.

A copy is named by what it is made from, relative to the same folder as its original. So a system opens it as it
would open the original, and the name in the evidence is the same on every machine.
"""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from oloproof_files.images import open_image, over_images, was_sixteen_bit
from oloproof_files.kept_suites import read_suite
from oloproof_files.media import MediaFiles
from oloproof_files.paths import locked, relative
from oloproof_runtime.metamorphic.draws import stream
from oloproof_runtime.metamorphic.inputs import Inputs
from oloproof_runtime.metamorphic.pixels import in_sixteen_bits, perturbed, png
from oloproof_schema.canonical import fingerprint
from oloproof_schema.errors import Diagnostic, InputError
from oloproof_schema.fields import pluck_all
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.metamorphic.spec import Occlusion
from oloproof_schema.runs.plan import RunPlan

_COPIES = ".oloproof/copies"
"""Within the project, and in a folder that never counts towards a system's identity."""
_MOST_UNCOMPRESSED_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Picture:
    """A case's image, and the seed of its copy."""

    name: str
    digest: str
    seed: int


class ImageCopier:
    def __init__(self, step: TransformStep, plan: RunPlan, root: Path) -> None:
        self.step, self.media = step, MediaFiles.of(plan.suite.dataset, root)
        self._settings = self.step.settings
        self.folder = self.media.root / _COPIES / self._settings[:12]
        # `..` leaves a linked folder by its real parent.
        real = self.media.root.resolve() / _COPIES / self.folder.name
        self._ways = {start: relative(real, start.resolve()) for start in (self.media.root, self.media.data_folder)}

    def pictures(self, inputs: Inputs, files: list[dict[str, str] | None]) -> list[Picture | None]:
        perturb, path = self.step.perturb, self.step.copies.field
        seeds = [0] * len(files)
        if isinstance(perturb, Occlusion):
            seeds = stream(inputs.seeds, perturb.kind, path, perturb.seed).tolist()
        rows = zip(inputs.field(path), files, seeds, strict=True)
        return [Picture(name, named[name], seed) if name and named else None for name, named, seed in rows]

    def pair(self, picture: Picture) -> tuple[Image.Image, Image.Image]:
        original = open_named(self.media, picture.name)
        try:
            return original, perturbed(original, self.step.perturb, picture.seed)
        except OSError as error:
            raise InputError(f"`{self.step.copies.transform}` cannot perturb `{picture.name}`: {error}") from None

    def write(self, picture: Picture, among: int) -> str | None:
        """The copy's file name, or None when no pixel changed."""
        original, copy = self.pair(picture)
        if (pixels := copy.tobytes()) == original.tobytes():
            return None
        name = f"{fingerprint('copy', [self._settings, picture.digest, picture.seed])[:24]}.png"
        # A model that scales 16-bit values would see an 8-bit copy as black.
        copy = in_sixteen_bits(copy) if was_sixteen_bit(original) else copy
        # Another run may be reading the same copy. A scratch file needs no sync.
        partial = self.folder / f"{name}.{os.getpid()}"
        partial.write_bytes(png(copy, compression=int(len(pixels) * among > _MOST_UNCOMPRESSED_BYTES)))
        os.replace(partial, self.folder / name)
        return name

    def path_for_system(self, picture: Picture, name: str) -> str:
        return f"{self._ways[self.media.folder_of(picture.name)]}/{name}"

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Runs of one project share the folder, and the last to leave empties it."""
        parent = self.folder.parent
        parent.mkdir(parents=True, exist_ok=True)
        with locked(parent, fcntl.LOCK_SH) as lock:
            try:
                self.folder.mkdir(exist_ok=True)
                yield
            finally:
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    for folder in parent.iterdir():
                        shutil.rmtree(folder, ignore_errors=True)


def open_named(media: MediaFiles, name: str) -> Image.Image:
    return open_image(Path(os.path.relpath(os.path.join(media.folder_of(name), name))))


def check_images(plan: RunPlan, root: Path) -> None:
    """Reads every image that the plan perturbs, so that a bad one is found before anything is called or stored."""
    paths = dict.fromkeys(step.copies.field for step in plan.transforms.values() if step.perturb.takes == "image")
    (suite, blocks), seen = read_suite(plan.suite.dataset, root), set[str]()

    def problem_with(name: str) -> Diagnostic | None:
        try:
            open_named(suite.media, name)
        except InputError as error:
            return error.diagnostics[0]
        return None

    for cases in blocks:
        rows: dict[str, int] = {}
        for path in paths:
            for row, name in enumerate(pluck_all(cases.values("input"), path)):
                if isinstance(name, str) and name in (cases.values("files")[row] or ()) and name not in seen:
                    seen.add(name)
                    rows[name] = row
        for row, problem in zip(rows.values(), over_images(problem_with, list(rows)), strict=True):
            if problem:
                message = f"case `{cases.values('id')[row]}`: {problem.message}"
                suite.file.report(cases.rows.numbers[row], message, problem.hint)
    suite.file.check()
