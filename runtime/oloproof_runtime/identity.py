"""What identifies a system, and whether a run's evidence still describes the project."""

import os
from pathlib import Path

from oloproof_runtime.calls.messages import FileStamps
from oloproof_runtime.store.runs import plan_of
from oloproof_runtime.store.store import Store
from oloproof_schema.canonical import digest_file, fingerprint
from oloproof_schema.data.files import digest_path
from oloproof_schema.errors import listed
from oloproof_schema.evidence.run import Run, SystemIdentity
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.variables import variables_in

CHANGED_MIDWAY = "changed during the run"


def is_untouched(path: Path, stamp: tuple[int, int]) -> bool:
    return path.exists() and (path.stat().st_mtime_ns, path.stat().st_size) == stamp


def digests_of(root: Path, stamps: FileStamps) -> dict[str, str]:
    """Leaves out files that the code wrote itself, such as logs and caches."""
    return {
        name: digest_file(root / name) if is_untouched(root / name, stamp) else CHANGED_MIDWAY
        for name, stamp in sorted(stamps.items())
        if stamp
    }


def settings_digest(plan: RunPlan) -> str | None:
    """None when the system names no variable, or when one is unset, as in a job that only gates."""
    values = {name: os.environ.get(name) for name in variables_in(plan.system.plain()) if name not in plan.secrets}
    return fingerprint("settings", values) if values and all(values.values()) else None


def identify(plan: RunPlan, declared: dict[str, str], files: dict[str, str]) -> SystemIdentity:
    spec, settings = plan.system, settings_digest(plan)
    planned: object = plan.fingerprints.system
    if spec.config and declared.get("config") == "ignored":
        # Checkpoints that differ only in a `config` which is never passed are one system.
        code = [item.digest for item in plan.inputs if item.path in spec.code_paths]
        planned = [spec.model_dump(mode="json", exclude_defaults=True, exclude={"config"}), code]
    return SystemIdentity(
        name=spec.name or declared.get("name") or plan.project,
        version=spec.version or declared.get("version") or (spec.http.version if spec.http else None),
        digest=fingerprint("identity", [planned, files, settings]),
        files=files,
        settings=settings,
    )


def _changed(root: Path, files: dict[str, str]) -> list[str]:
    return [name for name, digest in files.items() if digest_path(root / name) != digest]


def system_changes(run: Run, plan: RunPlan, root: Path, store: Store) -> list[str]:
    if changed := _changed(root, run.system.files):
        return [f"The system's files changed: {listed(changed)}."]
    if run.fingerprints.system != plan.fingerprints.system:
        return [_planned_change(plan_of(store, run), plan)]
    if (settings := settings_digest(plan)) and settings != run.system.settings:
        return ["An environment variable that the system's spec names has another value."]
    return []


def _planned_change(measured: RunPlan, plan: RunPlan) -> str:
    before, now = measured.system.plain(), plan.system.plain()
    if keys := [f"system.{key}" for key in now if before.get(key) != now[key]]:
        return f"The run had another {listed(keys)}. If it was made with --set, give the same flags here."
    files = sorted({item.path for item in {*measured.inputs} ^ {*plan.inputs} if item.kind == "file"})
    return f"Files that the plan names changed: {listed(files)}."


def changes_since(run: Run, plan: RunPlan, root: Path, store: Store) -> list[str]:
    """A sentence for each way in which the project is no longer what the run measured."""
    changes = system_changes(run, plan, root, store)
    if run.fingerprints.suite != plan.fingerprints.suite:
        sizes = f": it had {run.table.cases:,} cases and has {plan.suite.cases:,}"
        changes.append(f"The suite changed{sizes if run.table.cases != plan.suite.cases else ''}.")
    if changed := _changed(root, run.evaluator_files):
        changes.append(f"The evaluators' files changed: {listed(changed)}.")
    elif run.fingerprints.evaluators != plan.fingerprints.evaluators:
        changes.append("The evaluators changed.")
    return changes
