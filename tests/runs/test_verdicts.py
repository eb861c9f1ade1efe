"""Evidence that only looks like enough never passes."""

import pytest

from support.perturbing import column
from support.project import ECHO, cases

ACCURATE = {"id": "accurate", "metric": "correct", "min": 0.8}
NO_WORSE = {"id": "no-worse", "metric": "correct", "kind": "non_inferiority", "margin": 0.2}
SAYS = "def predict(case):\n    return {'label': case['say']}\n"


def pairs(rows):
    return [{"input": {"n": n, "say": say}, "expected": {"label": label}} for n, (say, label) in enumerate(rows)]


def verdict(project, *command):
    outcome = project.cli(*command, "--json")
    return outcome.code, outcome.json["reasons"]


def test_a_comparison_rule_blocks_until_a_comparison_of_that_run_passes(project):
    project.setup(rules=[ACCURATE, NO_WORSE])
    assert (
        verdict(project, "run") == verdict(project, "run") == verdict(project, "gate") == (3, ["comparison_required"])
    )
    opponent = project.cli("compare", "latest", "latest~1", "--json").json["baseline_run_id"]
    assert verdict(project, "status") == verdict(project, "gate") == (0, [])
    assert opponent[:12] in project.cli("gate").out
    assert project.cli("gate", "--set", "rules.1.margin=0.01").code == 3
    assert verdict(project, "run") == (3, ["comparison_required"])


def test_pasted_cases_count_once(project):
    pasted = [case | {"id": f"{case['id']}-{copy}"} for case in cases(10) for copy in range(20)]
    assert verdict(project.setup(pasted, rules=[ACCURATE | {"min": 0.9}]), "run") == (3, ["duplicate_cases"])
    assert project.cli("gate", "--set", "rules.0.min=0.6").code == 0
    assert project.cli("gate", "--set", "dataset={path: suite.jsonl, duplicates: independent}").code == 0


def test_a_warning_never_hides_a_failure(project):
    suite = cases(20, 80)
    suite[0]["group_id"] = "g"
    assert project.setup(suite, policy={"warn_on": ["MANUAL_REVIEW"]}).cli("run").code == 1


def test_only_warn_on_lets_a_failure_through(project):
    outcome = project.setup(policy={"block_on": ["INSUFFICIENT_EVIDENCE"]}).cli("validate")
    assert outcome.code == 2 and "warn_on" in outcome.err


def test_one_rule_can_warn_alone(project):
    hope = {"id": "hope", "metric": "correct", "min": 0.99, "severity": "warn"}
    assert project.setup(cases(90, 10), rules=[ACCURATE, hope]).cli("run", "--json").json["release_action"] == "WARN"
    assert project.setup(cases(50, 50), rules=[ACCURATE, hope]).cli("run").code == 1


def test_a_run_that_could_not_start_stands_against_the_pass_before(project):
    project.setup(app="import os\nassert not os.environ.get('DOWN')\n" + ECHO)
    assert (project.cli("run").code, project.cli("run", env={"DOWN": "1"}).code) == (0, 2)
    assert verdict(project, "gate") == verdict(project, "status") == (5, ["run_not_finished"])
    assert (project.cli("run").code, project.cli("gate").code) == (0, 0)


def test_a_pass_after_failures_says_which_attempt_it_is(project):
    project.setup(app="import os\ndef predict(case):\n    return {'label': os.environ['LUCK']}\n")
    assert [project.cli("run", "--json", env={"LUCK": "b"}).json["attempts"] for _ in range(2)] == [1, 2]
    assert "attempt 3 with this plan and system; 2 did not pass" in project.cli("run", env={"LUCK": "a"}).out


def test_a_check_of_deleted_training_data_says_nothing_of_a_new_model(project):
    training = project.setup(policy={"leakage": "required"}).write("train.jsonl", [{"n": -1, "say": "z"}])
    project.cli("leakage", "check", "--training", "train.jsonl", "--record")
    assert project.cli("run").code == 0
    training.unlink()
    assert project.cli("gate").code == 0
    project.write("app.py", ECHO + "RETRAINED = True\n")
    assert verdict(project, "run") == verdict(project, "gate") == (3, ["leakage_not_checked"])


@pytest.mark.parametrize(
    ("key", "contents", "code"), [("weights", "aaa", 2), ("wieghts", "abc", 2), ("weights", "abc", 0)]
)
def test_seeds_must_be_different_models(project, key, contents, code):
    app = "def predict(case, config):\n    open(config['weights']).read()\n    return {'label': 'a'}\n"
    project.setup(cases(100), app, {"config": {"weights": "0.dat"}}, policy={"allow_approximate_methods": True})
    for seed, content in enumerate(contents):
        project.write(f"{seed}.dat", content)
    checkpoints = {f"s{seed}": {"config": {key: f"{seed}.dat"}} for seed in range(3)}
    rule = {"id": "r", "criterion": "correct", "min": 0.8}
    project.write("seeds.yaml", {"seeds": {"recipe": "r", "checkpoints": checkpoints, "rule": rule}})
    assert project.cli("seeds").code == code


def brier(project, app, rule, **keys):
    project.write("checks.py", "def brier(output):\n    return (1 - output) ** 2\n")
    evaluator = {"type": "python", "criterion": "brier", "callable": "checks:brier", "score_range": [0, 1]}
    rules = [{"id": "r", "metric": "brier", **rule}]
    app = f"def predict(case):\n    return {app}\n"
    return project.setup(cases(300), app, rules=rules, evaluators=[evaluator | {"deterministic": True} | keys])


def test_a_failed_call_takes_the_worst_score_in_the_metrics_direction(project):
    assert brier(project, "1 / 0", {"max": 0.1}, on_execution_error="fail").cli("run").code == 2
    assert brier(project, "1 / 0", {"max": 0.1}, on_execution_error="fail", direction="lower").cli("run").code == 1


def test_a_comparison_follows_the_direction(project):
    rule = {"kind": "non_inferiority", "margin": 0.05}
    assert "direction" in brier(project, "0.9", rule).cli("validate").err
    for answer in ("0.9", "0.6"):
        brier(project, answer, rule, direction="lower").cli("run")
    assert project.cli("compare", "latest", "latest~1").code == 1
    assert brier(project, "0.6", rule, direction="higher").cli("compare", "latest", "latest~1").code == 0


def test_an_error_is_not_capped(project):
    evaluator = {"type": "predictive_absolute_error", "criterion": "error", "target_range": [0, 10]}
    rules = [{"id": "r", "metric": "error", "max": 1}]
    run = project.setup(pairs([(5, 5)] * 299 + [(10_005, 5)]), SAYS, rules=rules, evaluators=[evaluator]).cli(
        "run", "--json"
    )
    assert (run.code, run.decision["estimate"]) == (3, pytest.approx(10_000 / 300))


@pytest.mark.parametrize("limit", [{"min": 0.8}, {"max": 0.2}])
@pytest.mark.parametrize(("said", "shown"), [("1", '`"1"`'), (True, "`true`"), ([1], "`[1]`")])
def test_labels_of_another_kind_decide_nothing(project, said, shown, limit):
    run = project.setup(pairs([(said, 1)] * 50), SAYS, rules=[{"id": "r", "metric": "correct", **limit}]).cli(
        "run", "--json"
    )
    assert (run.code, run.json["reasons"]) == (3, ["labels_never_match"])
    assert shown in run.json["details"][0] and "`1`" in run.json["details"][0]


def test_contains_compares_numbers_by_value(project):
    rows = [("711", 11), ("It is 29.0.", 29), ("1,200 in all", 1200), ("-5", 5), ("2.95", "2.9"), ("x11y", "x11")]
    rows += [("-$5", -5), ("1/3", 3), ("10{,}000", 10)]
    evaluator = {"type": "contains", "criterion": "correct", "field": "label"}
    project.setup(pairs(rows), SAYS, evaluators=[evaluator]).cli("run")
    assert list(column(project, "score:correct").values()) == [0, 1, 1, 0, 0, 1, 1, 0, 0]


def test_slices_go_by_value_and_no_case_is_left_out(project):
    values = [1, 1.0, "north", "north ", None, ""] * 20
    suite = [case | {"metadata": {"k": value}} for case, value in zip(cases(120), values, strict=True)]
    slices = project.setup(suite, slices=["metadata.k"]).cli("run", "--json").json["slices"]
    sizes = {each["scope"]: each["cases"]["observed"] for each in slices}
    assert sizes == {"metadata.k=1": 40, "metadata.k=north": 40, "metadata.k=(no value)": 40}


def test_a_regex_that_backtracks_costs_one_case(project, monkeypatch):
    monkeypatch.setattr("oloproof_runtime.scoring.time_limit._LIMIT_S", 0.05)
    evaluator = {"type": "regex", "criterion": "correct", "field": "label", "pattern": "^(a+)+$"}
    run = project.setup(pairs([("aa", 0)] * 50 + [("a" * 60 + "!", 0)]), SAYS, evaluators=[evaluator]).cli(
        "run", "--json"
    )
    assert (run.decision["cases"]["observed"], run.decision["missing_causes"]) == (50, {"evaluator_timeout": 1})


def test_large_outputs_are_all_scored_and_stored_in_pieces(project, monkeypatch):
    monkeypatch.setattr("oloproof_runtime.engine.spool._IN_MEMORY_BYTES", 10_000)
    monkeypatch.setattr("oloproof_runtime.runs.call_step._PIECE_BYTES", 20_000)
    project.setup(cases(90, 10), ECHO.replace("}", ", 'text': str(case['n']) * 2000}"))
    assert project.cli("run", "--json").decision["failures"] == 10
    assert [output["text"] for output in column(project, "output").values()] == [str(n) * 2000 for n in range(100)]
    assert len(project.cli("inspect", "--json").json["table"]["sizes"]) > 10
