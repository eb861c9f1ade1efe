import pytest
from sklearn.metrics import mean_absolute_error, precision_score, recall_score

from support.project import cases

RETURNS_INPUT = "def predict(case):\n    return case['output']"
ABSENT, NO_EXPECTED = "missing:output_field_absent", "missing:expected_absent"
OBJECT = {"type": "object", "required": ["a"]}


def scores(project, evaluator, pairs):
    suite = [{"id": n, "input": {"output": output}, "expected": wanted} for n, (output, wanted) in enumerate(pairs)]
    rules = [{"id": "r", "metric": "m", "min": 0.5}]
    outcome = project.setup(suite, RETURNS_INPUT, rules=rules, evaluators=[{"criterion": "m", **evaluator}]).cli("run")
    assert outcome.code != 2, outcome.err
    return [project.cli("inspect", "--case", n, "--json").json["cases"][0]["score:m"] for n in range(len(pairs))]


@pytest.mark.parametrize(
    ("evaluator", "table"),
    [
        (
            {"type": "exact_match"},
            [(" a\n", "a", 1), ("A", "a", 0), (1, 1.0, 1), (True, 1, 0), ("1", 1, 0), ({"k": [True]}, {"k": [1]}, 0)],
        ),
        ({"type": "exact_match", "strip": False, "casefold": True}, [("STRASSE", "straße", 1), ("a ", "a", 0)]),
        (
            {"type": "exact_match", "field": "top.0.name", "expected_field": "label"},
            [
                ({"top": [{"name": "a"}]}, {"label": "a"}, 1),
                ({"top": []}, {"label": "a"}, ABSENT),
                ({"top": [{"name": None}]}, {"label": None}, NO_EXPECTED),
                ("text", {}, NO_EXPECTED),
            ],
        ),
        ({"type": "exact_match", "field": "label", "expected_field": "."}, [({"label": 2}, 2, 1)]),
        (
            {"type": "contains"},
            [("a cat", "cat", 1), ("a cat", ["cat", "dog"], 0), (["cats"], "cat", 0), ("x", "", NO_EXPECTED)],
        ),
        (
            {"type": "contains", "value": "Oops", "casefold": True, "pass_if": "no_match"},
            [("OOPS", None, 0), ("fine", None, 1), (None, None, ABSENT)],
        ),
        (
            {"type": "regex", "pattern": r"\d{3}", "pass_if": "no_match"},
            [("a12", 0, 1), (1234, 0, 0), (None, 0, ABSENT)],
        ),
        (
            {"type": "json_schema", "schema": OBJECT},
            [({"a": 1}, 0, 1), ('```JSON\n{"a": 1}\n```', 0, 1), ('{"a": 1', 0, 0), ('{"a": NaN}', 0, 0), ([], 0, 0)],
        ),
        ({"type": "json_schema", "schema": {"required": ["a"]}}, [("not JSON", 0, 0)]),
        (
            {"type": "json_schema", "schema": {"type": "string", "format": "date"}},
            [("2026-01-02", 0, 1), ("soon", 0, 0)],
        ),
        ({"type": "json_schema", "schema": {"type": "string", "format": "date-time"}}, [("soon", 0, 0)]),
        ({"type": "json_schema", "schema": {"enum": ["yes"]}}, [("yes", 0, 1), ("no", 0, 0)]),
        (
            {"type": "predictive_absolute_error", "field": None, "target_range": [0, 10]},
            [
                (3, 5, 2),
                (10**400, 5, 1e150),
                ("3", 5, "missing:not_a_number"),
                (3, 11, "missing:expected_out_of_range"),
            ],
        ),
    ],
)
def test_built_in_scores(project, evaluator, table):
    assert scores(project, evaluator, [row[:2] for row in table]) == [row[2] for row in table]


def test_predictive_metrics_equal_scikit_learn(project):
    truth, predicted = [n % 3 for n in range(90)], [n % 4 % 3 for n in range(90)]
    suite = [
        {"input": {"output": {"label": p}}, "expected": {"label": t}} for t, p in zip(truth, predicted, strict=True)
    ]
    evaluators = [
        {"type": "predictive_correct", "criterion": "correct"},
        {"type": "predictive_precision", "criterion": "precision", "positive": 1},
        {"type": "predictive_recall", "criterion": "recall", "positive": 1},
        {"type": "predictive_absolute_error", "criterion": "error", "target_range": [0, 2]},
    ]
    metrics = [
        *project.setup(suite, RETURNS_INPUT, evaluators=evaluators).cli("run", "--json").json["metrics"].values()
    ]
    one_class = {"labels": [1], "average": "micro"}
    assert [metric["estimate"] for metric in metrics[1:]] == pytest.approx(
        [
            precision_score(truth, predicted, **one_class),
            recall_score(truth, predicted, **one_class),
            mean_absolute_error(truth, predicted),
        ]
    )
    matrix = project.cli("inspect", "--json").json["confusions"][0]["counts"]
    pairs = list(zip(truth, predicted, strict=True))
    assert matrix == [[pairs.count((t, p)) for p in range(4)] for t in range(3)]


@pytest.mark.parametrize(("mode", "missing", "failures"), [("missing", 50, 0), ("fail", 0, 50)])
def test_a_crash_never_passes_a_no_match_rule(project, mode, missing, failures):
    evaluator = {"type": "regex", "criterion": "correct", "pattern": "bad", "pass_if": "no_match"}
    project.setup(app="def predict(case): 1 / 0", evaluators=[evaluator | {"on_execution_error": mode}])
    outcome = project.cli("run", "--json")
    assert (outcome.decision["cases"]["missing"], outcome.decision["failures"]) == (missing, failures)
    assert outcome.code == (3 if missing else 1)


def test_a_python_evaluator_that_gives_no_score_leaves_the_case_missing(project):
    project.write(
        "checks.py",
        """
        def score(input, output):
            odd = [float("nan"), None, 7, -0.1, "1", float("inf")]
            return odd[input["n"]] if input["n"] < 6 else 1 / (input["n"] - 6) > 0 and output["label"] == "a"
        """,
    )
    evaluator = {"type": "python", "criterion": "correct", "callable": "checks:score", "deterministic": True}
    outcome = project.setup(cases(200, 3), evaluators=[evaluator]).cli("run", "--json")
    assert (outcome.code, outcome.decision["cases"]["missing"], outcome.decision["failures"]) == (0, 7, 3)
    assert "ZeroDivisionError" in project.cli("inspect", "--case", "c6").out
    project.write("checks.py", "def score(output):\n    return 4")
    assert project.cli("gate").code == 3
    project.setup(evaluators=[evaluator | {"score_range": [1, 5]}], rules=[{"id": "r", "metric": "correct", "min": 3}])
    outcome = project.cli("run", "--json")
    assert (outcome.code, outcome.decision["estimate"], outcome.decision["method"]) == (0, 4, "betting")
