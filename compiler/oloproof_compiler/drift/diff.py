"""This module finds changes to the drift probes and their golden baseline."""

from collections import Counter
from typing import Any

from oloproof_compiler.diff import stricter
from oloproof_compiler.diff.changes import Changes, named
from oloproof_compiler.diff.stricter import INERT, Direction, harmless, ignored
from oloproof_compiler.project import Compilation
from oloproof_compiler.scoring.diff import JSON_SCHEMA
from oloproof_files.baseline import read_baseline
from oloproof_schema.drift.baseline import Baseline, Entry
from oloproof_schema.drift.plan import DriftPlan
from oloproof_schema.drift.spec import DriftSpec
from oloproof_schema.errors import counted
from oloproof_schema.plan_diff import Effect

_SETTINGS: dict[str, Direction] = {
    **{f"endpoint.{key}": direction for key, direction in INERT.items()},
    **dict.fromkeys(("project", "description", "concurrency", "baseline", "similarity.api_key_env"), harmless),
    **dict.fromkeys(("alpha", "samples", "similarity.min"), stricter.when_higher),
    **{f"system.{key}": direction for key, direction in INERT.items()},
    "logprobs": stricter.at("auto"),
    "endpoints": ignored,
    "version": ignored,
    "probes": ignored,
}
_PROBE: dict[str, Direction] = {
    **JSON_SCHEMA,
    **dict.fromkeys(("required_keys", "banned", "required_substrings", "required_tools"), stricter.with_more),
    **dict.fromkeys(("max_latency_s", "max_output_tokens"), stricter.when_lower),
    "description": harmless,
    "must_be_json": stricter.at(True),
    "regex": stricter.when_present,
}
_CONTENT = ("prompt", "system_prompt", "messages", "input", "extra_body", "banned", "required_substrings", "regex")


def diff_drift(changes: Changes, base: Compilation | None, head: Compilation) -> None:
    old, new = base and _spec(base), _spec(head)
    if old:
        changes.hiding("extra_body", "config").compare(_settings(old), _settings(new), _SETTINGS)
        for endpoint, was, now in changes.at("endpoints").each_kept(_endpoints(old), _endpoints(new)):
            endpoint.hiding("extra_body").compare(was, now, INERT)
    before, after = ({probe.id: probe.plain() for probe in spec.probes} if spec else {} for spec in (old, new))
    for probe, was, now in changes.at("probes").each_kept(before, after):
        directions = _PROBE | ({"schema": stricter.when_present} if was["schema"] is None else {})
        probe.hiding(*_CONTENT).compare(was, now, directions)
    for target in new.targets:
        earlier = _entries(base, target) if base and old and target in old.targets else {}
        _diff_baseline(changes.in_file(new.of(target).baseline, "baseline"), earlier, _entries(head, target))


def _endpoints(spec: DriftSpec) -> dict[str, dict[str, Any]]:
    return {name: endpoint.plain() for name, endpoint in (spec.endpoints or {}).items()}


def _spec(side: Compilation) -> DriftSpec:
    plan = side.plans["drift"]
    assert isinstance(plan, DriftPlan)
    return plan.spec


def _settings(spec: DriftSpec) -> dict[str, Any]:
    return spec.plain() | {"similarity": spec.similarity.plain() | {"min": spec.similarity.floor}}


def _entries(side: Compilation, target: str) -> dict[str, Entry | None]:
    """For each probe. An entry that no probe checks has no effect."""
    spec = _spec(side).of(target)
    entries = (read_baseline(side.root / spec.baseline, spec.baseline) or Baseline()).entries()
    return {probe.id: entries.get(probe.id) for probe in spec.probes}


def _diff_baseline(changes: Changes, old: dict[str, Entry | None], new: dict[str, Entry | None]) -> None:
    groups: dict[tuple[str, Effect, str], list[str]] = {}
    for name, entry in new.items():
        if (was := old.get(name)) != entry:
            groups.setdefault(_what_happened(was, entry), []).append(name)
    for (key, effect, what), ids in groups.items():
        before, after = (sum(len(entry.answers) for name in ids if (entry := side.get(name))) for side in (old, new))
        changes.at(key).add(effect, before, after, f"{what} for {counted(len(ids), 'probe')}: {named(ids)}", ids)


def _what_happened(old: Entry | None, new: Entry | None) -> tuple[str, Effect, str]:
    if old is None:
        return "recorded", "tightens", "first answers recorded"
    if new is None:
        return "removed", "weakens", "the golden answers were removed"
    before, after = (Counter((c.model, answer) for c in entry.captures for answer in c.answers) for entry in (old, new))
    if before - after:
        return "replaced", "weakens", "the golden answers were replaced"
    if after - before:
        return "widened", "weakens", "more answers now count as normal"
    return "recaptured", "neutral", "the same answers were recorded again"
