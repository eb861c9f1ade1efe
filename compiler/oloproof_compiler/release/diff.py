"""This module finds changes to the rules, and to what the policy demands of their evidence."""

from collections.abc import Mapping
from typing import Any

from oloproof_compiler.diff import stricter
from oloproof_compiler.diff.changes import Changes, describe, meaning, pair_off, shown
from oloproof_compiler.diff.stricter import Direction, harmless, ignored
from oloproof_schema.base import as_list
from oloproof_schema.release.spec import PolicySpec

_DEMANDS: dict[str, Direction] = {
    "confidence_level": stricter.when_higher,
    "min_clusters": stricter.when_higher,
    "require_validated_evaluators": stricter.at(True),
    "minimum_evaluator_agreement": stricter.when_higher,
    "maximum_evaluator_bias": stricter.when_lower,
}
_SETTINGS: dict[str, Direction] = {
    "leakage": stricter.at("required"),
    "max_leaked_share": stricter.when_lower,
    "version": ignored,
}
_APPROXIMATE = "allow_approximate_methods"
_LIMITS: dict[str, Direction] = {
    "id": harmless,
    "description": harmless,
    "severity": stricter.at("block"),
    "min": stricter.when_higher,
    "max": stricter.when_lower,
    "max_failures": stricter.when_lower,
    "margin": stricter.when_lower,
    "scope": lambda before, after: None if set(as_list(before) or ()) == set(as_list(after) or ()) else "weakens",
}


def demanding(changes: Changes, policy: PolicySpec, state: str = "INSUFFICIENT_EVIDENCE") -> Changes:
    """For a setting that, made stricter, can turn a FAIL into `state`."""
    if state in policy.blocking_states or "FAIL" not in policy.blocking_states:
        return changes
    return changes.overruling("tightens", "weakens", f"it can turn a FAIL into {state}, which does not block")


def diff_demands(changes: Changes, old: PolicySpec, new: PolicySpec) -> None:
    """The part of a policy that `seeds` reads too."""
    before, after = (policy.model_dump(include=set(_DEMANDS)) for policy in (old, new))
    demanding(changes, new).compare(before, after, _DEMANDS)
    before, after = (policy.model_dump(include={_APPROXIMATE}) for policy in (old, new))
    demanding(changes, new, "MANUAL_REVIEW").compare(before, after, {_APPROXIMATE: stricter.at(False)})


def diff_policy(changes: Changes, old: PolicySpec, new: PolicySpec, renamed_metrics: Mapping[str, str]) -> None:
    _diff_rules(changes.at("rules"), old, new, renamed_metrics)
    diff_demands(changes, old, new)
    if effect := stricter.with_more(old.blocking_states, new.blocking_states):
        let_through = [state for state in old.blocking_states if state not in new.blocking_states]
        summary = f"the gate no longer blocks on {' or '.join(let_through)}"
        changes.at("warn_on" if new.block_on is None else "block_on").add(
            effect,
            old.blocking_states,
            new.blocking_states,
            summary if let_through else f"the states that block {describe(old.blocking_states, new.blocking_states)}",
        )
    elsewhere = {"rules", "block_on", "warn_on", _APPROXIMATE, *_DEMANDS}
    before, after = (policy.model_dump(mode="json", exclude=elsewhere) for policy in (old, new))
    changes.compare(before, after, _SETTINGS)


def _diff_rules(changes: Changes, old: PolicySpec, new: PolicySpec, renamed_metrics: Mapping[str, str]) -> None:
    before = [rule.plain() | {"metric": renamed_metrics.get(rule.metric, rule.metric)} for rule in old.rules]
    after = [rule.plain() for rule in new.rules]
    pairs = pair_off(before, after, lambda rule: meaning([rule["id"], _terms(rule)]))
    pairs += pair_off(before, after, lambda rule: meaning(_terms(rule)))
    pairs += pair_off(before, after, lambda rule: rule["id"])
    pairs += pair_off(before, after, lambda rule: (rule["metric"], meaning(rule["scope"]), *_shape(rule)))
    for was, rule in pairs:
        diff_rule(changes.at(rule["id"]), was, rule)
    for was in before:
        changes.at(was["id"]).add("weakens", was, None, f"dropped (it was {rule_summary(was)})")
    for rule in after:
        add_rule(changes.at(rule["id"]), rule)


def add_rule(changes: Changes, rule: dict[str, Any]) -> None:
    if rule["severity"] == "warn":
        changes = changes.overruling("tightens", "neutral", "it only warns")
    changes.add("tightens", None, rule, f"added: {rule_summary(rule)}")


def diff_rule(changes: Changes, old: dict[str, Any], new: dict[str, Any]) -> None:
    if _shape(old) != _shape(new):
        changes.add("weakens", old, new, f"replaced: it was {rule_summary(old)}, and is {rule_summary(new)}")
    else:
        changes.compare(
            old, new, _LIMITS | ({"margin": stricter.when_higher} if new.get("kind") == "superiority" else {})
        )


def rule_summary(rule: dict[str, Any]) -> str:
    limits = [
        f"{key} {shown(rule[key])}" for key in ("min", "max", "max_failures", "margin") if rule.get(key) is not None
    ]
    kind = f"{rule['kind']} with " if rule.keys() & {"margin", "by"} else ""
    scope = f" where {' and '.join(as_list(rule['scope']))}" if rule.get("scope") else ""
    return f"{kind}{limits[0]} on {rule.get('metric') or rule['criterion']}{scope}"


def _terms(rule: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in rule.items() if key not in ("id", "description")}


def _shape(rule: dict[str, Any]) -> tuple[str | None, bool]:
    return rule.get("kind"), rule.get("min") is None
