import time

import pytest

from support.perturbing import POLITE, column, label, relate, text_cases

REPLAY = """
def predict(case):
    answer = case["answers"][case["text"].startswith("Please")]
    if answer == "raise":
        raise ValueError("no answer")
    return float("nan") if answer == "nan" else answer
"""


def scores(project, pairs, **relation):
    suite = [{"input": {"text": "hello", "answers": pair}} for pair in pairs]
    relation = {"criterion": "m", "passes_when": "held"} | relation
    rule = {"id": "r", "metric": "m"} | ({"min": 0.1} if relation["passes_when"] == "held" else {"max": 0.9})
    relate(project, suite, POLITE, "text", REPLAY, relation=relation, rules=[rule])
    assert project.cli("run").code == 3
    return list(column(project, "score:m").values())


def test_same_label_ignores_the_confidence_beside_it_and_same_output_ignores_nothing(project):
    pairs = [[{"label": "a", "p": 0.9}, {"label": "a", "p": 0.8}], ["a", "a\n"], ["a", "b"], [1, True], [0, 0.0]]
    assert scores(project, pairs, relation="same_label") == [1, 1, 0, 0, 1]
    assert scores(project, pairs, relation="same_output") == [0, 0, 0, 0, 1]
    assert scores(project, pairs, relation="same_label", passes_when="flipped") == [0, 0, 1, 1, 0]


def test_scores_within_a_tolerance_and_in_one_direction(project):
    pairs = [[0.3, 0.4], [0.4, 0.3], [0.3, 0.41], [0.41, 0.3], [[0.1, 0.9], [0.15, 0.7]], ["0.3", "0.3"]]
    no = "missing:not_a_number"
    assert scores(project, pairs, relation="same_score_within", tolerance=0.1) == [1, 1, 0, 0, 0, no]
    assert scores(project, pairs, relation="score_not_lower") == [1, 0, 1, 0, 0, no]
    assert scores(project, pairs, relation="score_not_higher", tolerance=0.1) == [1, 1, 0, 1, 1, no]


def test_no_answer_on_either_side_is_missing_and_never_the_same_answer(project):
    pairs = [["raise", "raise"], ["a", "raise"], ["raise", "a"], [None, None], ["nan", "nan"]]
    assert scores(project, pairs) == ["missing:exception"] * 3 + ["missing:output_field_absent"] * 2
    assert scores(project, [[{"a": 1}, {"a": 1}]], field="lable") == ["missing:output_field_absent"]
    assert scores(project, pairs[:3], on_execution_error="fail") == [0, 0, 0]
    assert scores(project, pairs[:3], on_execution_error="fail", passes_when="flipped") == [1, 1, 1]


def test_a_system_that_crashes_on_copies_does_not_pass(project):
    app = "def predict(case):\n    assert case['n'] < 30 or 'Please' not in case['text']\n    return case['n'] % 2\n"
    relate(project, text_cases(60), POLITE, "text", app).cli("run")
    label(project)
    gate = project.cli("gate", "--json")
    assert (gate.code, gate.decision["cases"]["missing"]) == (3, 30)
    assert gate.json["errors"][0]["count"] == 30


@pytest.mark.parametrize(
    ("expected", "reasons"),
    [
        (lambda n: None, ["constant_output"]),
        (lambda n: {"label": "refuse" if n else "help"}, ["constant_output"]),
        (lambda n: {"label": "help"}, ["constant_output"]),
        (lambda n: {"label": "refuse"}, ["upper_bound_meets_maximum"]),
    ],
)
def test_one_answer_to_everything_passes_only_where_every_case_expects_it(project, expected, reasons):
    suite = [case | {"expected": expected(n)} for n, case in enumerate(text_cases(40))]
    relate(project, suite, POLITE, "text", "def predict(case):\n    return {'label': 'refuse'}\n").cli("run")
    label(project)
    assert project.cli("gate", "--json").decision["reasons"] == reasons


def test_a_run_killed_among_the_copies_resumes_without_repeating_calls(project):
    app = """
        import os, time
        def predict(case):
            if case["text"].startswith("Please") and case["n"] == 25 and not os.environ.get("GO"):
                open("stuck", "w").close()
                time.sleep(60)
            time.sleep(0.15 * (case["n"] == 10))  # A slow call makes the worker hand in what it has.
            return case["n"] % 2 + (case["text"].startswith("Please") and case["n"] < 5)
    """
    relate(project, text_cases(40), POLITE, "text", app, concurrency={"system": 1})
    with project.spawn("run") as process:
        while not (project.root / "stuck").exists() and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    run = project.cli("run", "--resume", "--json", env={"GO": "1"})
    assert run.json["usage"]["system"]["calls"] == 0
    assert run.json["usage"]["system@t"]["reused"] > 0
    assert (run.decision["failures"], run.decision["cases"]["observed"]) == (5, 40)
