"""This module works out, once a run's calls have ended, which files and packages its system rested on."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from oloproof_files.media import MediaFiles
from oloproof_files.named import path_named_by, paths_named_in
from oloproof_files.paths import files_under, relative
from oloproof_files.project_files import WEIGHTS, is_log
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context
from oloproof_runtime.engine.workers.messages import Touches
from oloproof_runtime.engine.workers.secrets import resolve
from oloproof_runtime.engine.workers.stamps import CHANGED_MIDWAY, digests_of
from oloproof_runtime.runs.cases import Worked
from oloproof_runtime.runs.identity import judge_settings, settings_digest
from oloproof_runtime.runs.packages import packages_behind
from oloproof_runtime.runs.watch import Watch
from oloproof_schema.canonical import decode_lines, fingerprint, join_lines
from oloproof_schema.cells import are_null
from oloproof_schema.runs.plan import CallStep, RunPlan
from oloproof_schema.runs.record import Footprint

_CODE = (".py", ".so", ".pyd", ".zip")


def known_files(touches: Touches, context: Context, columns: Columns) -> dict[str, str]:
    """The digests of what some code read in the project, and imported from outside it.

    The files that cases name belong to the suite instead.
    """
    stamps = {name: stamp for name, stamp in touches.stamps.items() if not _is_merely_watched(name)}
    for name in _case_files(context, columns) if stamps else ():
        stamps.pop(name, None)
    # One that was first written during the run, and again after it was read, is a subprocess's scratch file.
    scratch = touches.rewritable | {n for n, stamp in stamps.items() if stamp and stamp[0] / 1e9 > context.started}
    digests = digests_of(context.root, stamps)
    return {name: digest for name, digest in digests.items() if digest != CHANGED_MIDWAY or name not in scratch}


def _is_merely_watched(name: str) -> bool:
    """A clone may well lack these, so their absence is no change."""
    return os.path.basename(name) == ".env" or (name.startswith("../") and not name.endswith(_CODE))


def _case_files(context: Context, columns: Columns) -> set[str]:
    media = MediaFiles.of(context.plan_as(RunPlan).suite.dataset, context.root)
    chunks = (decode_lines(join_lines(set(cells))) for cells in columns.cells("files") if not are_null(cells))
    names = {name for chunk in chunks for files in filter(None, chunk) for name in files}
    return {os.path.relpath(os.path.join(media.folder_of(name), name), context.root) for name in names}


def footprint_of(
    system: Touches, evaluators: Touches, context: Context, worked: Worked, reused: Footprint | None
) -> Footprint:
    columns, at_start = worked.columns, worked.resumption.watched
    plan, root = context.plan_as(RunPlan), context.root
    watch, earlier = Watch(plan, root, context.store), reused or Footprint({})
    config = resolve(plan.system.config) if plan.system.callable else {}
    written = {name for touches in (system, evaluators) for name, stamp in touches.stamps.items() if not stamp}
    named = _named_files(paths_named_in(config, root), written, watch, context)
    read = known_files(system, context, columns)
    files = earlier.files | watch.digests(name for names in named.values() for name in names) | read
    by_name = {name: [files.get(file) for file in behind] for name, behind in named.items()}
    others = {*watch.files.under(), *filter(_is_merely_watched, system.stamps), *earlier.watched}
    others -= {*files, *written, *_case_files(context, columns), *(evaluators.stamps.keys() - system.stamps.keys())}
    listed = {*system.listed, *earlier.listed, *(name for name in named if (root / name).is_dir())}
    code = b"".join((root / name).read_bytes() for name in _sources([*files, *plan.digests], root)) if config else b""
    spec = plan.system.essence() | {"config": config}
    mentioned = {"version": None, "config": _mentioned(config, code.decode(errors="replace"))}
    moved = watch.changed_after(others, context.started)
    watched = watch.digests(sorted(others - moved))
    if plan.system.callable and not any(name.endswith(WEIGHTS) for name in files):
        # Native code may have loaded weights that were then replaced.
        watched |= {name: CHANGED_MIDWAY for name in moved.intersection(at_start) if name.endswith(WEIGHTS)}
    contents, substance = (_by_content(terms, plan, root, read, by_name) for terms in (spec, spec | mentioned))
    return Footprint(
        files,
        watched,
        {folder: sorted(watch.files.in_folder(folder)) for folder in sorted(listed)},
        sorted(
            name
            for name in {*system.sought, *earlier.sought} - written
            if not (name.startswith("..") or os.path.lexists(root / name))
        ),
        {
            name: file
            for name, file in watch.variables().items()
            if plan.system.callable and (file in files or file in watched)
        },
        judge_settings(plan),
        earlier.packages | (packages_behind(system.modules) if plan.system.runs_here else {}),
        packages_behind(evaluators.modules),
        contents,
        substance,
    )


def _named_files(names: list[str], written: set[str], watch: Watch, context: Context) -> dict[str, list[str]]:
    """The files behind each name, unless the system turned out to write there."""
    root, behind = context.root, {}
    for name in names:
        is_folder = (root / name).is_dir()
        files = [relative(path, root) for path in files_under(root / name)] if is_folder else [name]
        files = [file for file in files if not (is_log(file) or (is_folder and watch.files.is_ignored(file)))]
        if written.isdisjoint(files) and not watch.changed_after(files, context.started):
            behind[name] = files
    return behind


def _sources(names: Iterable[str], root: Path) -> list[str]:
    return [name for name in set(names) if name.endswith(".py") and (root / name).is_file()]


def _mentioned(config: Any, code: str) -> Any:
    if not isinstance(config, dict) or not code:
        return config
    used = [key for key in config if re.search(rf"""["'.]{re.escape(key)}\b(?!\()|\b{re.escape(key)}\s*[=:,)]""", code)]
    return {key: _mentioned(config[key], code) for key in used}


def _by_content(spec: Any, plan: RunPlan, root: Path, read: dict[str, str], named: dict[str, list[Any]]) -> str:
    def unnamed(value: Any) -> Any:
        if isinstance(value, dict | list):
            return {k: unnamed(v) for k, v in value.items()} if isinstance(value, dict) else list(map(unnamed, value))
        name = path_named_by(value, root) or ""
        return named.get(name) or plan.digests.get(name, value)

    planned = [plan.digests[name] for name in plan.steps_of(CallStep)[0].files]
    return fingerprint("contents", [unnamed(spec), sorted({*planned, *read.values()}), settings_digest(plan)])
