"""This module compiles a project as it was at the base of a branch, and compares the two."""

import os
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from oloproof.git.mirror import Mirror
from oloproof.git.repository import Repository
from oloproof_compiler.diff.projects import diff_projects
from oloproof_compiler.project import KINDS, Compilation, Sources, compile_project, spec_kind
from oloproof_files.paths import relative
from oloproof_files.shards import DATA_SUFFIXES
from oloproof_files.source import suffix_of
from oloproof_schema.errors import listed
from oloproof_schema.plan_diff import PlanDiff

_PARSED = (".yaml", ".yml", ".py", ".txt", ".md", *DATA_SUFFIXES)
_MOST_ERRORS = 3


def diff_against(ref: str, sources: Sources, head: Compilation) -> PlanDiff:
    root = sources.root.resolve()
    repository = Repository.needed_for_base(root)
    commit = repository.fork_point(ref)
    with TemporaryDirectory(prefix="oloproof-base-") as folder:
        mirror = Mirror(repository, commit, Path(folder).resolve())
        specs = [
            *map(sources.spec_path, KINDS),
            sources.policy_path,
            sources.spec_path("seeds").with_name("recipe.yaml"),
        ]
        mirror.build(map(_real, specs))
        base = _compile_base(mirror, _base_sources(mirror, sources), head)
        changes = diff_projects(base, head, lambda name: _is_touched(mirror, (root / name).resolve()))
        notes = list(_notes(mirror, base, head, ref, commit))
    return PlanDiff(ref=ref, commit=commit, changes=changes, notes=notes)


def _real(spec: Path) -> Path:
    return spec.absolute().parent.resolve() / spec.name


def _base_sources(mirror: Mirror, head: Sources) -> Sources:
    """Without `--set`. A spec that was moved is compared with what it was, or moving it would hide any change."""

    def earlier(spec: Path, kind: str) -> Path:
        same_place = mirror.path(_real(spec))
        if same_place.exists() or not spec.exists():
            return same_place
        gone = [name for name in mirror.changed if name.endswith((".yaml", ".yml")) and not os.path.lexists(name)]
        alike = [name for name in gone if spec_kind(mirror.path(name)) == kind]
        return next(map(mirror.path, get_close_matches(str(_real(spec)), alike, 1, 0)), same_place)

    base = Sources(earlier(head.config, "run"), only=head.only)
    paths = {"policy": head.policy_path, "seeds": head.spec_path("seeds"), "drift": head.spec_path("drift")}
    named = {kind: earlier(path, kind) for kind, path in paths.items() if path.exists()}
    policy = named.get("policy")
    # A policy that the branch adds takes the place of the usual one.
    policy = policy if policy and policy.exists() and (head.policy or not base.policy_path.exists()) else None
    return replace(base, policy=policy, seeds=named.get("seeds"), drift=named.get("drift"))


def _compile_base(mirror: Mirror, sources: Sources, head: Compilation) -> Compilation:
    kinds = [kind for kind in KINDS if sources.only in (None, kind) and sources.spec_path(kind).exists()]
    texts = [sources.spec_path(kind).read_bytes() for kind in kinds if sources.spec_path(kind).is_file()]
    mentions = b"\n".join([*texts, *map(os.fsencode, head.digests)])
    inputs = {(head.root / name).resolve() for name in head.digests}

    def is_named(path: Path) -> bool:
        return os.fsencode(path.name) in mentions or not inputs.isdisjoint(path.parents)

    mirror.fill(lambda path: suffix_of(path) in _PARSED and is_named(path))
    base = compile_project(sources, kinds)
    # A file named by its absolute path is outside the mirror, and must not seem to have moved.
    places = {i.path: Path(os.path.abspath(sources.root / i.path)) for p in base.plans.values() for i in p.inputs}
    outside = {
        name: relative(path, _unmirrored(mirror, sources.root))
        for name, path in places.items()
        if not path.is_relative_to(mirror.folder)
    }
    for kind, plan in base.plans.items() if outside else ():
        base.plans[kind] = type(plan).model_validate(_renamed(plan.plain(), outside))
    return base


def _unmirrored(mirror: Mirror, path: Path) -> Path:
    return Path(os.path.abspath(path).removeprefix(str(mirror.folder)) or "/")


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, names) for item in value]
    return names.get(value, value) if isinstance(value, str) else value


def _is_touched(mirror: Mirror, folder: Path) -> bool:
    inside = (name.removeprefix(str(folder)) for name in mirror.changed if name.startswith(f"{folder}/"))
    return any("/." not in name for name in inside)


def _notes(mirror: Mirror, base: Compilation, head: Compilation, ref: str, commit: str) -> Iterator[str]:
    root = head.root.resolve()
    if not (base.plans or base.invalid):
        yield f"There are no specs here at {ref}, so all is new. If they were there, check --base and --config."
        return
    if "run" in head.plans and (was := _unmirrored(mirror, base.sources.config)) != _real(head.sources.config):
        yield f"{head.sources.config.name} is compared with {relative(was, root)}, which this branch removes."
    errors = [problem for problem in base.diagnostics if problem.severity == "error"]
    for error in errors[:_MOST_ERRORS]:
        place = error.place and replace(error.place, file=relative(_unmirrored(mirror, Path(error.place.file)), root))
        yield f"At {ref}, {replace(error, place=place, hint=None)}."
    if errors and (unfetched := [relative(Path(name), root) for name in mirror.unfetched]):
        yield f"This clone lacks the base's {listed(unfetched, 3)}. Run `git lfs fetch origin {commit[:12]}`."
    elif errors:
        yield f"Review the specs by eye with `git diff {commit[:12]}`, or merge a fix for the base first."
    if unseen := [name for name in head.digests if name in base.digests and not _is_in_git(mirror, root / name)]:
        yield f"Not in git, so taken to be the same on both sides: {listed(unseen, 5)}."


def _is_in_git(mirror: Mirror, path: Path) -> bool:
    path = path.resolve()
    return mirror.had(path) or (path.is_dir() and any(name.startswith(f"{path}/") for name in mirror.tracked))
