"""An identity is what a run measured. Evidence is fresh while the project has the identity that its run had."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from oloproof_files.paths import digest_path
from oloproof_runtime.runs.packages import versions_now
from oloproof_schema.canonical import fingerprint
from oloproof_schema.errors import listed
from oloproof_schema.privacy import Private
from oloproof_schema.runs.plan import CallStep, RunPlan
from oloproof_schema.runs.record import Footprint, Run, SystemIdentity
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.variables import variables_in

Digests = Mapping[str, str | None]

_A_FILE_CHANGED = "A file that the system uses changed."


def settings_digest(plan: RunPlan, spec: Any = None) -> str | None:
    """None when the system names no variable, or when one is unset, as in a job that only gates."""
    names = variables_in(plan.system.plain() if spec is None else spec)
    values = {name: os.environ.get(name) for name in names if name not in plan.secrets}
    return fingerprint("settings", values) if values and all(values.values()) else None


def judge_settings(plan: RunPlan) -> str | None:
    """The models that judge. Where they are served does not count."""
    return settings_digest(plan, [getattr(step.evaluator, "model", None) for step in plan.steps_of(ScoreStep)])


def identify(plan: RunPlan, declared: dict[str, str], files: dict[str, str]) -> SystemIdentity:
    spec, settings = plan.system, settings_digest(plan)
    planned: object = plan.fingerprints.system
    if spec.config and declared.get("config") == "ignored":
        # Checkpoints that differ only in a `config` which is never passed are one system.
        code = [item.digest for item in plan.inputs if item.path in spec.code_paths]
        planned = [spec.essence() | {"config": None}, code]
    return SystemIdentity(
        name=spec.name or declared.get("name") or plan.project,
        version=spec.version or declared.get("version") or (spec.http.version if spec.http else None),
        digest=fingerprint("identity", [planned, files, settings]),
        settings=settings,
    )


@dataclass(frozen=True)
class Identity:
    plan: RunPlan
    system_digest: str | None
    """None for a project that has not been run."""
    system_files: Digests
    packages: Mapping[str, str]
    settings: str | None
    evaluator_files: Digests
    evaluator_reads: Mapping[str, list[str]] | None

    @classmethod
    def of(cls, run: Run, plan: RunPlan, footprint: Footprint) -> "Identity":
        files = {name: plan.digests[name] for name in plan.steps_of(CallStep)[0].files} | footprint.files
        system = run.system.digest, files, footprint.packages, run.system.settings
        return cls(plan, *system, run.evaluator_files, run.evaluator_reads)

    def now(self, plan: RunPlan, root: Path) -> "Identity":
        """Of the project that `plan` was compiled from, if its code reads the same files."""
        system, evaluators = (
            {name: digest_path(root / name) for name in files} for files in (self.system_files, self.evaluator_files)
        )
        packages, settings = versions_now(self.packages, root), settings_digest(plan) or self.settings
        return Identity(plan, None, system, packages, settings, evaluators, self.evaluator_reads)

    def changes(self, later: "Identity") -> dict[str, str]:
        """A sentence for each of `system`, `suite` and `evaluators` that is not the same."""
        before, now = self.plan.suite, later.plan.suite
        sizes = f": it had {before.cases:,} cases and has {now.cases:,}" * (before.cases != now.cases)
        metrics = dict.fromkeys(metric.name for side in (self, later) for metric in side.plan.metrics)
        changes = {
            "system": self._system_change(later),
            "suite": f"The suite changed{sizes}." if before.digest != now.digest else None,
            "evaluators": next(filter(None, (self.evaluator_change(later, name) for name in metrics)), None),
        }
        return {part: sentence for part, sentence in changes.items() if sentence}

    def _system_change(self, later: "Identity") -> str | None:
        if changed := _unlike(self.system_files, later.system_files):
            in_spec = [name for name in changed if name in self.plan.public.digests]
            public = f"The system changed: {listed(in_spec)}." if in_spec else _A_FILE_CHANGED
            return Private(f"The system changed: {listed(changed)}.", public)
        if keys := _unlike(self.plan.public.system.essence(), later.plan.public.system.essence()):
            return f"There is another {listed(f'system.{key}' for key in keys)}."
        if later.settings != self.settings:
            return "An environment variable that the system's spec names has another value."
        if change := package_change("The system", self.packages, later.packages):
            return change
        return _A_FILE_CHANGED if later.system_digest not in (None, self.system_digest) else None

    def evaluator_change(self, other: "Identity", metric: str) -> str | None:
        """None when both score the metric in one way."""
        if change := planned_evaluator_change(self.plan, other.plan, metric):
            return change
        reads = [side.evaluator_reads.get(metric, []) for side in (self, other) if side.evaluator_reads is not None]
        is_code = any(m.name == metric and m.evaluator == "python" for m in self.plan.metrics)
        names = list(chain(*reads)) if reads or not is_code else None
        changed = _unlike(self.evaluator_files, other.evaluator_files, names)
        return f"The evaluators' files changed: {listed(changed)}." if changed else None


def package_change(user: str, before: Mapping[str, str], after: Mapping[str, str]) -> str | None:
    moved = [f"`{n}` was {before[n]} and is {after[n]}" for n in sorted(before) if after.get(n, before[n]) != before[n]]
    return f"{user} imported a package that has another version: {'; '.join(moved[:12])}." if moved else None


def watched_change(names: list[str]) -> str:
    advice = "If the system does not read such a file, list it under `system.ignore`."
    public = "A file that the system may read is new or changed. `oloproof gate` names it, for `system.ignore`."
    return Private(f"The system may read what is new, changed or gone: {listed(names)}. {advice}", public)


def planned_evaluator_change(first: RunPlan, second: RunPlan, metric: str) -> str | None:
    """As far as plans can tell. Only a run knows what else a `python` evaluator imported or opened."""
    if metric not in first.evaluators or _unlike(first.evaluators, second.evaluators, [metric]):
        return "The evaluators changed."
    steps = [step for plan in (first, second) for step in plan.steps_of(ScoreStep) if step.metric.name == metric]
    changed = _unlike(first.digests, second.digests, [name for step in steps for name in step.files])
    return f"The evaluators' files changed: {listed(changed)}." if changed else None


def _unlike(before: Mapping[str, Any], after: Mapping[str, Any], names: Iterable[str] | None = None) -> list[str]:
    """By JSON, in which `true` is not 1."""
    names = {*before, *after} if names is None else set(names)
    return sorted(name for name in names if fingerprint("", before.get(name)) != fingerprint("", after.get(name)))
