"""This module finds changes to the perturbations of metamorphic checks."""

from typing import Any

from oloproof_compiler.diff import stricter
from oloproof_compiler.diff.changes import Changes, describe
from oloproof_compiler.diff.stricter import Direction, harmless
from oloproof_compiler.labels.diff import diff_labels
from oloproof_compiler.project import Compilation
from oloproof_compiler.release.diff import demanding
from oloproof_schema.plan_diff import Effect


def _further_from_one(before: Any, after: Any) -> Effect:
    return stricter.only_if(None not in (before, after) and (1 <= before < after or after < before <= 1))


_LARGER = ("scale", "multiplier", "probability", "radius", "size", "rate")
_DIRECTIONS: dict[str, Direction] = {
    **{f"perturb.{key}": stricter.when_higher for key in _LARGER},
    "perturb.quality": stricter.when_lower,
    "perturb.factor": _further_from_one,
    "perturb.map": stricter.when_present,
    "sizes": stricter.with_more,
    "description": harmless,
    "labels": harmless,
}


def diff_transforms(changes: Changes, base: Compilation, head: Compilation) -> None:
    old, new = _transforms(base), _transforms(head)
    for name, transform in new.items():
        was, now = old.get(name, {}).pop("asserted_by", None), transform.pop("asserted_by")
        if now != was:
            summary = f"{describe(was, now)}; rules may rest on it with no evidence that it keeps the answer"
            changes.at(name, "asserted_by").add(
                stricter.only_if(now is None), was, now, summary if now else describe(was, now)
            )
    for here, before, after in changes.each_kept(old, new):
        if before["perturb"]["kind"] != after["perturb"]["kind"]:
            here.at("perturb", "kind").compare(before["perturb"]["kind"], after["perturb"]["kind"], {})
        else:
            demanding(here.at("minimum_validity"), head.run.decide.policy).compare(
                before.pop("minimum_validity"), after.pop("minimum_validity"), {"": stricter.when_higher}
            )
            # Moving every score further makes a directional relation easier to keep, not harder.
            is_shift = after["perturb"]["kind"] == "numeric_shift"
            here.compare(before, after, {k: d for k, d in _DIRECTIONS.items() if not (is_shift and "perturb" in k)})
            diff_labels(here, (base.root, before["labels"]), (head.root, after["labels"]))


def _transforms(side: Compilation) -> dict[str, dict[str, Any]]:
    """As they were written, from the steps of their several sizes."""
    transforms: dict[str, dict[str, Any]] = {}
    for step in side.run.transforms.values():
        settings = step.model_dump(mode="json", exclude={"kind", "id", "needs", "summary", "copies", "integers"})
        transform = transforms.setdefault(step.copies.transform, settings | {"field": step.copies.field, "sizes": []})
        if step.copies.size is not None:
            transform["sizes"].append(step.copies.size)
            transform["perturb"][step.perturb.size_key] = None
    return transforms
