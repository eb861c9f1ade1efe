import json

import pytest

from support.perturbing import column, exported, label

APP = "def predict(case):\n    return ('rude' if case['n'] % 10 == 0 else 'kind') + f' reply {case[\"n\"]}'\n"
SUITE = [{"id": n, "input": {"n": n}} for n in range(50)]
RULES = [{"id": "polite", "metric": "polite", "min": 0.7}]


def fairly(output):
    return json.dumps({"reason": "Its tone.", "verdict": "fail" if "rude" in output else "pass"})


def truth(row):
    return "no" if "rude" in row["output"] else "yes"


@pytest.fixture
def judge(serve, monkeypatch):
    def answer(request):
        text = server.verdict(json.loads(request.body["messages"][1]["content"])["output"])
        usage = {"prompt_tokens": 10, "completion_tokens": 2}
        request.reply({"model": request.body["model"], "choices": [{"message": {"content": text}}], "usage": usage})

    server = serve(answer)
    server.verdict = fairly
    monkeypatch.setenv("LLM_API_URL", server.url)
    monkeypatch.setenv("LLM_MODEL", "judge-1")
    return server


def judged(project, app=APP, suite=SUITE, policy=None, **settings):
    settings = settings if "rubric_file" in settings else {"rubric_text": "The reply is {polite}."} | settings
    evaluator = {"type": "rubric_judge", "criterion": "polite", **settings}
    return project.setup(suite, app, rules=RULES, policy=policy, evaluators=[evaluator])


def test_a_judge_decides_only_after_labels_agree_with_it(project, judge):
    assert judged(project).cli("plan", "--dry-run", "--json").json["calls"] == {"system": 50, "judge": 50}
    run = project.cli("run", "--json")
    assert (run.code, run.decision["estimate"], run.decision["reasons"]) == (3, 0.9, ["evaluator_not_validated"])
    assert run.json["usage"]["score:polite"]["prompt_tokens"] == 500
    assert set(column(project, "note:polite").values()) == {"Its tone."}
    assert "Its tone." not in str(exported(project))
    label(project, truth)
    assert (project.cli("gate").code, len(judge.seen)) == (0, 50)


def test_disagreement_or_bias_keeps_a_judge_from_deciding(project, judge):
    judge.verdict = lambda output: "PASS"
    judged(project, policy={"maximum_evaluator_bias": 0.05}).cli("run")
    label(project, truth)
    (standing,) = project.cli("gate", "--json").json["standings"]
    assert (standing["state"], standing["agreement"], standing["bias"]) == ("refuted", 0.9, pytest.approx(0.1))
    assert judged(project, policy={"minimum_evaluator_agreement": 0.85}).cli("gate").code == 3
    assert judged(project).cli("gate").code == 0


def test_validation_carries_over_to_new_outputs_but_not_to_another_judge(project, judge):
    judged(project).cli("run")
    label(project, truth)
    newer = APP.replace("reply", "answer")
    assert judged(project, newer).cli("run", "--store", "fresh").code == 0
    assert project.cli("run", env={"LLM_MODEL": "judge-2"}).code == 3
    assert judged(project, newer, rubric_text="Anything goes.").cli("run").code == 3

    # On the labelled outputs themselves, a new judge is measured afresh.
    assert judged(project, rubric_text="Be polite.").cli("run").code == 0
    judge.verdict = lambda output: "fail"
    assert judged(project).cli("run", "--json").json["standings"][0]["state"] == "refuted"


def test_a_judge_never_seen_to_catch_a_failure_vouches_for_no_other_outputs(project, judge):
    judge.verdict = lambda output: "pass"
    judged(project).cli("run")
    label(project, truth)
    assert project.cli("gate").code == 0
    worse = judged(project, "def predict(case):\n    return 'rude'\n").cli("run", "--json")
    assert (worse.code, worse.json["reasons"]) == (3, ["evaluator_not_validated"])


def test_only_a_reply_that_is_wholly_a_verdict_counts(project, judge):
    replies = {
        '```json\n{"verdict": "PASS"}\n```': 1,
        '<think>pass</think>{"verdict": "fail"}': 0,
        "Fail.": 0,
        'The output says {"verdict": "pass"}': "missing:not_a_score",
        '{"verdict": "pass"': "missing:not_a_score",
        '{"verdict": "pass or fail"}': "missing:not_a_score",
        '{"verdict": true}': "missing:not_a_score",
    }
    judge.verdict = lambda output: output
    judged(project, "def predict(text):\n    return text\n", [{"input": text} for text in replies]).cli("run")
    assert list(column(project, "score:polite").values()) == list(replies.values())
    for system, user in (request["body"]["messages"] for request in judge.seen):
        assert "The reply is {polite}." in system["content"] and json.loads(user["content"])["output"] in replies
    assert len({request["body"]["messages"][0]["content"] for request in judge.seen}) == 1


def test_failures_of_the_system_or_the_judge_are_missing_and_the_key_is_kept_out(project, judge):
    key = "sk-not-a-real-key-123"
    judge.answer = lambda request: request.reply({"error": {"message": request.headers["Authorization"]}}, 422)
    judged(
        project, "def predict(case):\n    return 1 / case['n']\n", SUITE[:3], {"require_validated_evaluators": False}
    )
    run = project.cli("run", "--json", env={"LLM_API_KEY": key})
    assert (run.code, run.decision["missing_causes"]) == (3, {"evaluator_error": 2, "exception": 1})
    assert [request["headers"]["Authorization"] for request in judge.seen] == [f"Bearer {key}"] * 2
    assert "HTTP 422" in (notes := str(column(project, "note:polite"))) and key not in notes


def test_a_rubric_file_is_part_of_the_evaluator_whatever_its_line_endings(project, judge):
    project.write("rubric.md", "Be polite.\nBe brief.\n")
    judged(project, policy={"require_validated_evaluators": False}, rubric_file="rubric.md").cli("run")
    project.write("rubric.md", b"\xef\xbb\xbfBe polite.\r\nBe brief.\r\n")
    assert project.cli("gate").code == 0
    project.write("rubric.md", "Be rude.")
    assert project.cli("gate", "--json").json["reasons"] == ["stale_evidence"]
    project.write("rubric.md", "")
    assert "is empty" in project.cli("validate").err


def test_the_openai_provider_has_its_own_defaults(project):
    plan = judged(project, provider="openai", model="m").cli("plan", "--dry-run", "--json").json
    assert (plan["hosts"], plan["secrets"]) == (["api.openai.com"], ["OPENAI_API_KEY"])


def test_an_unset_endpoint_is_found_before_the_system_is_called(project, judge, monkeypatch):
    monkeypatch.delenv("LLM_MODEL")
    outcome = judged(project).cli("run")
    assert outcome.code == 2 and "LLM_MODEL" in outcome.err and not (project.root / ".oloproof").exists()


def test_a_python_evaluator_is_validated_by_scores_until_its_code_changes(project):
    project.write("grader.py", "def grade(output):\n    return 1 if 'rude' in output else 4.8\n")
    evaluator = {"type": "python", "criterion": "polite", "callable": "grader:grade", "score_range": [1, 5]}
    options = {"rules": [{"id": "polite", "metric": "polite", "min": 3}], "evaluators": [evaluator]}
    assert project.setup(SUITE, APP, **options).cli("run").code == 3
    label(project, lambda row: "3")
    assert project.cli("gate", "--json").json["standings"][0]["state"] == "refuted"
    label(project, lambda row: "1" if "rude" in row["output"] else "4,5", "--again")
    assert project.cli("gate").code == 0
    assert project.setup(SUITE, APP.replace("reply", "answer"), **options).cli("run").code == 0
    project.write("grader.py", "def grade(output):\n    return 5\n")
    assert project.cli("run").code == 3


def test_a_judge_that_passes_everything_passes_no_rule_that_labels_contradict(project, judge):
    judge.verdict = lambda output: "pass"
    suite = [{"id": n, "input": {"n": n}} for n in range(200)]
    judged(project, APP.replace("% 10", "% 8"), suite).cli("run")
    label(project, truth, "--count", 200)
    gate = project.cli("gate", "--json", "--set", "rules.0.min=0.95")
    assert (gate.code, gate.json["reasons"]) == (3, ["judge_error_could_change_outcome"])


def test_a_doubt_about_a_judge_says_how_many_labels_would_settle_it(project, judge):
    judged(project, suite=[{"id": n, "input": {"n": n}} for n in range(300)]).cli("run")
    label(project, truth, "--count", 30)
    gate = project.cli("gate", "--json", "--set", "rules.0.min=0.8")
    assert gate.json["reasons"] == ["judge_error_could_change_outcome"]
    label(project, truth, "--count", round(1.2 * gate.decision["more_labels"]))
    assert project.cli("gate", "--set", "rules.0.min=0.8").code == 0


def test_earlier_labels_do_not_outvote_fresh_ones_that_refute_the_judge(project, judge):
    judged(project).cli("run")
    label(project, truth)
    assert judged(project, APP.replace("reply", "nonsense")).cli("run").code == 0
    assert project.cli("gate", "--json", env={"LLM_MODEL": "judge-2"}).json["reasons"] == ["stale_evidence"]
    label(project, lambda row: "no", "--count", 6)
    assert project.cli("gate", "--json").json["reasons"] == ["evaluator_not_validated"]
