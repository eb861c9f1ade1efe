"""Valid specs that use many keys, and ways to spoil them."""

from copy import deepcopy

REMOVED, EXTRA_KEY = "<removed>", "<extra key>"
ODD_VALUES = [REMOVED, EXTRA_KEY, None, True, -1, 0, 1, 3.0, 0.5, 10**9, "", "3", "a b", [], ["a"], {}]

BASE = {"project": "p", "dataset": "suite.jsonl", "evaluators": [{"type": "exact_match", "criterion": "correct"}]}
PROJECT = {
    "version": 1,
    "project": "p",
    "dataset": "suite.jsonl",
    "system": {"version": "1", "callable": "app:predict", "config": {"k": 1}, "code_paths": ["app.py"], "timeout_s": 9},
    "concurrency": {"system": 2},
    "leakage": {"training": ["suite.jsonl"], "round": 2},
    "evaluators": [
        {"type": "exact_match", "criterion": "correct", "field": "label", "strip": True},
        {"type": "regex", "criterion": "b", "pattern": "x", "pass_if": "no_match"},
        {"type": "json_schema", "criterion": "c", "schema": {"type": "object"}},
        {"type": "predictive_recall", "criterion": "d", "positive": "a"},
        {"type": "predictive_absolute_error", "criterion": "e", "target_range": [0, 9]},
        {"type": "python", "criterion": "f", "callable": "app:predict", "score_range": [0, 5]},
    ],
    "slices": ["input.say"],
}
POLICY = {
    "version": 1,
    "confidence_level": 0.9,
    "block_on": ["FAIL"],
    "warn_on": ["MANUAL_REVIEW"],
    "leakage": "required",
    "rules": [
        {"id": "a", "metric": "correct", "min": 0.5, "scope": "input.say=a"},
        {"id": "b", "metric": "correct", "kind": "interval", "max": 0.5},
        {"id": "c", "metric": "correct", "kind": "observed_count", "max_failures": 0},
        {"id": "d", "metric": "correct", "kind": "superiority"},
        {"id": "e", "metric": "correct", "kind": "equivalence", "margin": 0.1},
    ],
}
SEEDS = {
    "seeds": {
        "recipe": "r",
        "checkpoints": {"a": "latest", "b": "failed", "c": {"config": {"k": 2}}},
        "rule": {"id": "r", "criterion": "correct", "min": 0.5},
    }
}
SPEC_DOCUMENTS = [
    ("oloproof", PROJECT),
    (
        "oloproof",
        BASE
        | {
            "dataset": {"path": "suite.jsonl", "expected": ["expected"], "id": "id", "types": {"id": "text"}},
            "system": {"http": {"url": "https://example.com", "method": "PUT", "headers": {"a": "b"}, "retries": 1}},
        },
    ),
    ("oloproof", BASE | {"system": {"chat": {"model": "m", "prompt": "{say}", "temperature": 1, "max_tokens": 9}}}),
    ("release", POLICY),
    ("seeds", SEEDS),
]


def paths_of(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from paths_of(item, (*path, key))


def mutated(document, path, value):
    parent = copy = deepcopy(document)
    for key in path[:-1]:
        parent = parent[key]
    if value == REMOVED:
        del parent[path[-1]]
    elif value == EXTRA_KEY and isinstance(parent, dict):
        parent["surprise"] = 1
    else:
        parent[path[-1]] = value
    return copy
