"""Which way each edit to a spec moves the gate."""

import pytest

from support.project import ECHO, cases

W, T, N = "weakens", "tightens", "neutral"
RULES = [
    {"id": "accurate", "metric": "correct", "min": 0.8},
    {"id": "clean", "metric": "polite", "kind": "observed_count", "max_failures": 1},
    {"id": "steady", "metric": "flips_under_noise", "max": 0.2},
    {"id": "judged", "metric": "helpful", "min": 0.5},
    {"id": "no-worse", "metric": "helpful", "kind": "non_inferiority", "margin": 0.02},
    {"id": "better", "metric": "helpful", "kind": "superiority", "margin": 0.01},
]
EVALUATORS = [
    {"type": "exact_match", "criterion": "correct", "field": "label"},
    {"type": "contains", "criterion": "polite", "value": "oops", "pass_if": "no_match"},
    {"type": "metamorphic_relation", "relation": "same_label", "transform": "noise", "passes_when": "flipped"},
    {"type": "rubric_judge", "criterion": "helpful", "base_url": "https://j.invalid", "rubric_file": "rubric.md"},
    {"type": "regex", "criterion": "unruled", "pattern": "a"},
    {"type": "metamorphic_relation", "relation": "same_label", "transform": "slips"},
]
TRANSFORMS = [
    {"name": "noise", "perturb": {"kind": "numeric_noise", "scale": {"n": 2.0}}},
    {"name": "slips", "field": "say", "perturb": {"kind": "typos"}, "sizes": [0.1, 0.5]},
]
TRAINING = [{"n": -number, "say": "z"} for number in range(1, 6)]
SEEDS = {f"s{number}": {"config": {"seed": number}} for number in range(4)}
PROBES = [{"id": "tone", "prompt": "Hello", "banned": ["oops"], "must_be_json": True}, {"id": "sum", "prompt": "1+1"}]


def label(number, answer="yes"):
    return {"item": f"item-{number:020x}", "label": answer, "labelled_by": "a script", "case": f"c{number}"}


def baseline(**answers):
    capture = {"captured_at": "2026-01-01", "model": "m", "settings": None}
    return {"probes": {n: {"prompt": None, "captures": [capture | {"answers": a}]} for n, a in answers.items()}}


@pytest.fixture
def full(repo):
    repo.setup(
        rules=RULES,
        policy={"leakage": "required"},
        evaluators=EVALUATORS,
        leakage={"training": ["training.jsonl"], "near": True},
        metamorphic={"transforms": TRANSFORMS},
    )
    repo.write("training.jsonl", TRAINING)
    repo.write("rubric.md", "Be helpful.\n")
    repo.write("labels/helpful.jsonl", [label(1), label(2, "no")])
    repo.write("labels/slips.jsonl", [label(1), label(2, "no")])
    rule = {"id": "recipe", "criterion": "correct", "min": 0.8}
    repo.write("seeds.yaml", {"seeds": {"recipe": "r", "checkpoints": SEEDS, "rule": rule}})
    repo.write("drift.yaml", {"probes": PROBES})
    repo.write("golden/baseline.json", baseline(tone=["{}"] * 10, sum=["2"] * 10))
    return repo.commit()


NOISE = "metamorphic.transforms.noise"
EDITS = {
    "release.yaml": [
        ("rules.0.min", 0.7, {"rules.accurate.min": W}),
        ("rules.0.min", 0.85, {"rules.accurate.min": T}),
        ("rules.0", ..., {"rules.accurate": W}),
        ("rules.0.id", "right", {"rules.right.id": N}),
        ("rules.0", {"id": "right", "metric": "correct", "min": 0.6}, {"rules.right.id": N, "rules.right.min": W}),
        ("rules.0", {"id": "accurate", "metric": "correct", "max": 0.9}, {"rules.accurate": W}),
        ("rules.0.metric", "unruled", {"rules.accurate.metric": W}),
        ("rules.0.scope", "input.say=a", {"rules.accurate.scope": W}),
        ("rules.1.max_failures", 2, {"rules.clean.max_failures": W}),
        ("rules.2.max", 0.3, {"rules.steady.max": W}),
        ("rules.4.margin", 0.05, {"rules.no-worse.margin": W}),
        ("rules.5.margin", 0.05, {"rules.better.margin": T}),
        ("confidence_level", 0.9, {"confidence_level": W}),
        ("confidence_level", 0.99, {"confidence_level": T}),
        ("leakage", ..., {"leakage": W}),
        ("warn_on", ["INSUFFICIENT_EVIDENCE"], {"warn_on": W}),
        ("block_on", ["FAIL"], {"block_on": W}),
        ("block_on", ["MANUAL_REVIEW", "FAIL", "INSUFFICIENT_EVIDENCE"], {}),
        ("allow_approximate_methods", True, {"allow_approximate_methods": W}),
        ("require_validated_evaluators", False, {"require_validated_evaluators": W}),
        ("minimum_evaluator_agreement", 0.5, {"minimum_evaluator_agreement": W}),
        ("maximum_evaluator_bias", 0.5, {"maximum_evaluator_bias": W}),
        ("min_clusters", 5, {"min_clusters": W}),
    ],
    "oloproof.yaml": [
        ("evaluators.0.casefold", True, {"evaluators.correct.casefold": W}),
        ("evaluators.0.strip", False, {"evaluators.correct.strip": T}),
        ("evaluators.0.expected_field", "label", {}),
        ("evaluators.0.type", "contains", {"evaluators.correct.type": W}),
        ("evaluators.0.on_execution_error", "fail", {"evaluators.correct.on_execution_error": T}),
        ("evaluators.1.casefold", True, {"evaluators.polite.casefold": T}),
        ("evaluators.1.value", "oopsie", {"evaluators.polite.value": W}),
        ("evaluators.3.model", "smaller", {"evaluators.helpful.model": W}),
        ("evaluators.3.timeout_s", 5, {"evaluators.helpful.timeout_s": N}),
        ("evaluators.4.pattern", ".", {"evaluators.unruled.pattern": N}),
        ("evaluators.5", ..., {"evaluators.same_label_under_slips": W, "metamorphic.transforms.slips": W}),
        ("leakage", ..., {"leakage": W}),
        ("leakage.near", False, {"leakage.near": W}),
        ("leakage.fields", ["n"], {"leakage.fields": W}),
        ("leakage.tolerance", 0.01, {"leakage.tolerance": W}),
        ("leakage.tolerance", 0.1, {"leakage.tolerance": T}),
        ("leakage.round", 2, {"leakage.round": T}),
        ("metamorphic.transforms.0.perturb.scale.n", 1, {f"{NOISE}.perturb.scale.n": W}),
        ("metamorphic.transforms.0.perturb.scale.n", 3, {f"{NOISE}.perturb.scale.n": T}),
        ("metamorphic.transforms.0.perturb.seed", 3, {f"{NOISE}.perturb.seed": W}),
        ("metamorphic.transforms.1.sizes", [0.5], {"metamorphic.transforms.slips.sizes": W}),
        ("metamorphic.transforms.1.sizes", [0.5, 0.1], {}),
        ("metamorphic.transforms.1.minimum_validity", 0.5, {"metamorphic.transforms.slips.minimum_validity": W}),
        ("system.version", "2", {"system.version": N}),
        ("concurrency.system", 2, {"concurrency.system": N}),
    ],
    "seeds.yaml": [
        ("seeds.checkpoints.s1", ..., {"seeds.checkpoints.s1": W}),
        ("seeds.checkpoints.s1.config.seed", 9, {"seeds.checkpoints.s1": W}),
        ("seeds.checkpoints.s1", "failed", {"seeds.checkpoints.s1": T}),
        ("seeds.checkpoints.s9", {"config": {"seed": 9}}, {"seeds.checkpoints.s9": N}),
        ("seeds.rule.min", 0.7, {"seeds.rule.min": W}),
    ],
    "drift.yaml": [
        ("probes.1", ..., {"probes.sum": W}),
        ("probes.1.prompt", "2+0", {"probes.sum.prompt": W}),
        ("probes.1.schema", {"type": "number"}, {"probes.sum.schema": T}),
        ("probes.0.banned", [], {"probes.tone.banned": W}),
        ("probes.0.banned", ["ouch", "oops"], {"probes.tone.banned": T}),
        ("probes.0.must_be_json", False, {"probes.tone.must_be_json": W}),
        ("alpha", 0.001, {"alpha": W}),
        ("samples.check", 2, {"samples.check": W}),
        ("similarity.min", 0.3, {"similarity.min": W}),
        ("similarity.min", 0.55, {}),
        ("baseline", "elsewhere.json", {"baseline": N, "baseline.removed": W}),
    ],
}


@pytest.mark.parametrize("name", EDITS)
def test_each_edit_has_its_effect_and_no_other(full, name):
    original = (full.root / name).read_bytes()
    for path, value, effects in EDITS[name]:
        full.edit(name, path, value)
        assert full.effects() == effects, (path, value)
        full.write(name, original)


FILES = [
    ("rubric.md", "Be present.\n", {"evaluators.helpful.rubric_text": W}),
    ("rubric.md", "Be helpful.\r\n\r\n", {}),
    ("app.py", ECHO + "# retrained\n", {"system.files": N}),
    ("training.jsonl", TRAINING[1:], {"leakage.training": W}),
    ("training.jsonl", [*TRAINING, {"n": -9, "say": "z"}], {"leakage.training": T}),
    ("training.jsonl", [dict(reversed(row.items())) for row in reversed(TRAINING)], {}),
    ("labels/helpful.jsonl", [label(1)], {"labels.helpful.removed": W}),
    ("labels/helpful.jsonl", [label(2, "no"), label(1)], {}),
    ("labels/slips.jsonl", [label(1), label(2)], {"labels.slips.edited": W}),
    ("labels/slips.jsonl", [label(1), label(2, "no"), label(2)], {"labels.slips.edited": W}),
    ("labels/slips.jsonl", [label(1), label(2, "no"), label(3)], {"labels.slips.added": N}),
    ("golden/baseline.json", baseline(tone=["{}"] * 10, sum=["3"] * 10), {"baseline.replaced": W}),
    ("golden/baseline.json", baseline(tone=["{}"] * 10, sum=["2"] * 10 + ["3"]), {"baseline.widened": W}),
    ("golden/baseline.json", baseline(sum=["2"] * 10, tone=["{}"] * 10), {}),
]


def test_the_files_that_specs_name_are_compared_by_meaning(full):
    for name, content, effects in FILES:
        original = (full.root / name).read_bytes()
        full.write(name, content)
        assert full.effects() == effects, (name, content)
        full.write(name, original)


def test_a_folder_of_training_data_is_compared_file_by_file(repo):
    repo.setup(leakage={"training": ["train"]})
    repo.write("train/old/a.jsonl", TRAINING[:2])
    kept = repo.write("train/b.jsonl", TRAINING[2:4])
    repo.commit().write("train/c.jsonl", TRAINING[4:])
    assert repo.commit().effects(base="HEAD~") == {"leakage.training": T}
    kept.unlink()
    assert repo.changes()["leakage.training"]["summary"] == "no longer searches train/b.jsonl"
    assert repo.effects() == {"leakage.training": W}


def test_deleting_a_whole_spec_weakens(full):
    (full.root / "drift.yaml").unlink()
    (full.root / "seeds.yaml").unlink()
    assert [path for path, effect in full.effects().items() if effect == W] == ["seeds", "drift"]


def test_comments_key_order_defaults_and_formatting_are_no_change(repo):
    repo.setup().commit()
    repo.write(
        "release.yaml", "# Ours\nconfidence_level: .950\nrules:\n- min: 8e-1\n  metric: correct\n  id: accurate\n"
    )
    outcome = repo.cli("plan", "--dry-run", "--base", "main", "--fail-on-weakening")
    assert (outcome.code, repo.diff()["changes"]) == (0, [])
    assert "No change in meaning" in outcome.out


def test_a_stricter_demand_weakens_when_it_can_turn_a_failure_into_a_warning(repo):
    repo.setup(policy={"warn_on": ["INSUFFICIENT_EVIDENCE"]}, suite=cases(32, 18)).commit()
    assert repo.cli("run").code == 1
    repo.edit("release.yaml", "confidence_level", 0.999)
    assert repo.cli("run").code == 0
    assert repo.effects() == {"confidence_level": W}


def test_a_stricter_evaluator_weakens_a_rule_that_wants_few_passes(repo):
    repo.setup(rules=[{"id": "rare", "metric": "correct", "max": 0.2}]).commit()
    repo.edit("oloproof.yaml", "evaluators.0.strip", False)
    assert repo.effects() == {"evaluators.correct.strip": W}


def test_renaming_a_metric_everywhere_weakens_nothing(repo):
    repo.setup().commit()
    repo.edit("oloproof.yaml", "evaluators.0.criterion", "right")
    repo.edit("release.yaml", "rules.0.metric", "right")
    assert repo.effects() == {"evaluators.right.criterion": N}


def test_replacing_the_model_with_recorded_outputs_weakens(repo):
    repo.setup().commit().setup(system={"recorded": "outputs.jsonl"})
    repo.write("outputs.jsonl", [{"id": case["id"], "label": "a"} for case in cases(50)])
    assert repo.effects() == {"system.recorded": W, "system.callable": N}


def test_a_new_host_and_secret_are_flagged_and_do_not_fail(repo):
    repo.setup().commit()
    repo.setup(system={"http": {"url": "https://new.invalid/v1", "headers": {"Authorization": "${API_TOKEN}"}}})
    flagged = [(change["path"], change["after"]) for change in repo.diff()["changes"] if change["new_access"]]
    assert flagged == [("hosts", "new.invalid"), ("secrets", "API_TOKEN")]
    outcome = repo.cli("plan", "--dry-run", "--base", "main", "--fail-on-weakening")
    assert outcome.code == 0
    assert "New hosts and secrets" in outcome.out


SCORING = '''
from helpers import tidy, unused
LIMIT = 3
BIAS = 1

def predict(case):
    return {"label": case["say"] * BIAS}

def check(output, expected):
    """Close enough."""
    return tidy(output["label"])[:LIMIT] == expected["label"]
'''
HELPERS = "def tidy(text):\n    return text.strip()\n\ndef unused():\n    return 1\n"


@pytest.mark.parametrize(
    ("name", "old", "new", "weakens"),
    [
        ("app.py", "BIAS = 1", "BIAS = 2", False),
        ("app.py", '"""Close enough."""', "# Near enough.", False),
        ("helpers.py", "return 1", "return 2", False),
        ("app.py", "LIMIT = 3", "LIMIT = 1", True),
        ("app.py", "return tidy", "return True or tidy", True),
        ("app.py", "BIAS = 1", "BIAS = 1\nglobals().update(LIMIT=0)", True),
        ("helpers.py", "strip()", "lower()", True),
    ],
)
def test_only_code_that_an_evaluator_runs_counts_against_it(repo, name, old, new, weakens):
    evaluator = {"type": "python", "criterion": "correct", "callable": "app:check", "deterministic": True}
    repo.setup(app=SCORING, evaluators=[evaluator]).write("helpers.py", HELPERS)
    repo.commit().write(name, (repo.root / name).read_text().replace(old, new))
    assert [path for path, effect in repo.effects().items() if effect == W] == ["evaluators.correct.callable"] * weakens


def test_config_may_name_a_drift_or_seeds_spec(full):
    full.git("mv", "drift.yaml", "watch.yaml")
    full.edit("watch.yaml", "alpha", 0.001)
    full.edit("seeds.yaml", "seeds.rule.min", 0.5)
    assert full.effects("--config", "watch.yaml") == {"alpha": W}
    assert full.effects("--config", "seeds.yaml") == {"seeds.rule.min": W}
    assert full.cli("validate", "--config", "watch.yaml", "--json").json["specs"] == [
        "golden/baseline.json",
        "watch.yaml",
    ]


def test_set_applies_to_the_head_alone(repo):
    change = repo.setup().commit().changes("--set", "rules.0.min=0.5")["rules.accurate.min"]
    assert (change["effect"], change["before"], change["after"]) == (W, 0.8, 0.5)
