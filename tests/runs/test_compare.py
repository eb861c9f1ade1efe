import pytest

from support.project import cases

APP = """
def predict(case, config):
    if case["n"] in config.get("raises", []):
        raise ValueError
    return {"label": "b" if case["n"] in config["wrong"] else "a"}
"""


def compare(project, candidate, baseline, *rules, size=200, **setup):
    for config in (baseline, candidate):
        config = config if isinstance(config, dict) else {"wrong": list(config)}
        project.setup(**{"suite": cases(size), "app": APP, "system": {"config": config}} | setup).cli("run")
    policy = {"rules": [{"id": f"r{n}", "metric": "correct", **rule} for n, rule in enumerate(rules)]}
    project.write("compare.yaml", policy | setup.get("policy", {}))
    return project.cli("compare", "latest", "latest~1", "--policy", "compare.yaml", "--json")


def test_a_paired_gain_is_shown_with_the_cases_that_moved(project):
    outcome = compare(project, range(15, 20), range(15), {"kind": "superiority"})
    assert (outcome.code, outcome.decision["reasons"]) == (0, ["candidate_is_better"])
    assert outcome.decision["estimate"] == pytest.approx(0.05)
    assert outcome.decision["interval"] == pytest.approx({"lower": 0.002, "upper": 0.101}, abs=5e-4)
    assert outcome.json["changes"][0]["broken"] == [f"c{n}" for n in range(15, 20)]
    assert len(outcome.json["changes"][0]["fixed"]) == 15
    reverse = project.cli("compare", "latest~1", "latest", "--policy", "compare.yaml")
    assert reverse.code == 1
    assert "-5.0 points" in reverse.out


def test_margins(project):
    rules = [
        {"kind": "non_inferiority", "margin": 0.2},
        {"kind": "non_inferiority", "margin": 0.1},
        {"kind": "non_inferiority", "margin": 0.02},
        {"kind": "equivalence", "margin": 0.2},
        {"kind": "equivalence", "margin": 0.02},
    ]
    states = [decision["state"] for decision in compare(project, range(20), [], *rules).json["decisions"]]
    assert states == ["PASS", "INSUFFICIENT_EVIDENCE", "FAIL", "PASS", "FAIL"]


@pytest.mark.parametrize("side", [0, 1])
def test_missing_cases_on_either_side_count_against_the_claim(project, side):
    configs = [{"wrong": list(range(15, 20))}, {"wrong": list(range(15))}]
    configs[side]["raises"] = [0, 1, 2] if side else [100, 101, 102]
    outcome = compare(project, *configs, {"kind": "superiority"})
    assert (outcome.code, outcome.decision["cases"]["missing"]) == (3, 3)


def test_a_case_that_only_the_baseline_has_is_named_as_missing(project):
    project.setup(cases(30)).cli("run")
    project.setup(cases(30)[:1:-1]).cli("run")
    (change,) = project.cli("compare", "latest", "latest~1", "--json").json["changes"]
    assert (change["broken"], sorted(change["missing"])) == ([], ["c0", "c1"])


def test_deleting_broken_cases_does_not_help(project):
    assert compare(project, range(30), [], {"kind": "non_inferiority", "margin": 0.05}).code == 1
    project.write("suite.jsonl", cases(200)[30:])
    project.cli("run")
    outcome = project.cli("compare", "latest", "latest~2", "--policy", "compare.yaml", "--json")
    assert (outcome.code, outcome.decision["cases"]["missing"]) == (3, 30)


def test_a_lower_error_is_the_better_one(project):
    app = "def predict(case, config):\n    return {'label': config['guess']}"
    evaluator = {"type": "predictive_absolute_error", "criterion": "correct", "target_range": [0, 10]}
    suite = cases(200, expected={"label": 5})
    outcome = compare(
        project, {"guess": 6}, {"guess": 9}, {"kind": "superiority"}, app=app, suite=suite, evaluators=[evaluator]
    )
    assert (outcome.code, outcome.decision["estimate"]) == (0, -3)


def test_a_loss_of_precision_is_seen_although_shared_positives_agree(project):
    suite = cases(100) + cases(200, expected={"label": "b"})[100:]
    evaluator = {"type": "predictive_precision", "criterion": "correct", "positive": "a"}
    rule = {"kind": "non_inferiority", "margin": 0.1}
    outcome = compare(project, [], range(100, 200), rule, suite=suite, evaluators=[evaluator])
    assert (outcome.code, outcome.decision["estimate"]) == (1, -0.5)


def test_groups_widen_the_interval_and_need_the_opt_in(project):
    suite = [case | {"group_id": n // 5} for n, case in enumerate(cases(200))]
    assert compare(project, range(15, 20), range(15), {"kind": "superiority"}, suite=suite).code == 4
    policy = {"allow_approximate_methods": True}
    outcome = compare(project, range(15, 20), range(15), {"kind": "superiority"}, suite=suite, policy=policy)
    assert outcome.decision["interval"]["lower"] < -0.02


def test_nothing_passes_without_a_rule_of_the_right_kind(project):
    assert compare(project, [], [1], {"min": 0.5}).json["reasons"] == ["no_comparison_rule"]
    project.setup(rules=[{"id": "better", "metric": "correct", "kind": "superiority"}])
    outcome = project.cli("run", "--json")
    assert (outcome.code, outcome.json["reasons"]) == (3, ["comparison_required"])


def test_runs_that_cannot_be_compared_are_refused(project):
    compare(project, [], [1], {"kind": "superiority"})
    project.cli("run", "--set", "evaluators.0.casefold=true")
    for baseline, complaint in (("latest~1", "same way"), ("latest", "same run"), ("latest~9", "no run")):
        outcome = project.cli("compare", "latest", baseline, "--policy", "compare.yaml")
        assert outcome.code == 2
        assert complaint in outcome.err
