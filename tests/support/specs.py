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
TRANSFORMS = {
    "transforms": [
        {"name": "n", "field": "n", "perturb": {"kind": "numeric_noise", "scale": 2, "bounds": [0, None], "seed": 1}},
        {"name": "s", "field": "say", "perturb": {"kind": "categorical_swap", "map": {"a": "b"}}, "sizes": [0.5, 1]},
        {"name": "t", "field": "say", "perturb": {"kind": "template", "template": "{text}!"}, "minimum_validity": 0.8},
        {"name": "y", "field": "say", "perturb": {"kind": "typos", "rate": 0.2}, "validity_labels": "l.jsonl"},
    ]
}
JUDGED = [
    {"type": "rubric_judge", "criterion": "correct", "provider": "openai", "model": "m", "rubric_text": "Be right."},
    {"type": "metamorphic_relation", "relation": "same_label", "transform": "n", "passes_when": "flipped"},
    {"type": "metamorphic_relation", "relation": "same_score_within", "transform": "s", "tolerance": 0.1},
]
DRIFT = {
    "endpoint": {"base_url": "${URL}", "model": "m", "api_key_env": "KEY"},
    "samples": {"baseline": 10, "check": 3},
    "alpha": 0.01,
    "similarity": {"method": "embedding", "model": "e", "min": 0.9},
    "probes": [
        {"id": "a", "prompt": "p", "must_be_json": True, "required_keys": ["k"], "banned": ["oops"], "regex": "x"},
        {"id": "b", "messages": [{"role": "user", "content": "p"}], "schema": {"type": "array"}},
    ],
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
    ("oloproof", BASE | {"system": {"callable": "app:predict"}, "metamorphic": TRANSFORMS, "evaluators": JUDGED}),
    ("drift", DRIFT),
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
