"""Gaps, scopes, baselines, assertions, repeats and costs."""

import pytest

from support.measuring import given
from support.pages import publish, read_page
from support.perturbing import column, relate
from support.project import cases

PARITY = {"id": "parity", "metric": "recall", "kind": "gap", "by": "metadata.sex", "max": 0.1}
NO_WORSE = {"id": "no-worse", "metric": "correct", "kind": "non_inferiority", "margin": 0.1}


def gap(project, groups, **rule):
    """Each group is its value, and how many of its cases are found, missed and negative."""
    rows = [
        (value, *case)
        for value, *counts in groups
        for case, count in zip([(1, 1), (1, 0), (0, 0)], counts, strict=True)
        for _ in range(count)
    ]
    values, labels, outputs = zip(*rows, strict=True)
    return given(project, labels, outputs, ["recall"], [PARITY | rule], lambda n: {"metadata": {"sex": values[n]}})


@pytest.mark.parametrize(("missed", "code"), [(50, 0), (150, 3), (400, 1)])
def test_a_gap_is_the_best_slice_minus_the_worst(project, missed, code):
    run = gap(project, [("f", 950, 50, 9), ("m", 1000 - missed, missed, 0)]).cli("run", "--json")
    assert (run.code, run.decision["estimate"]) == (code, pytest.approx((missed - 50) / 1000))


def test_more_slices_widen_a_gap(project):
    few, many = (gap(project, [(n, 90, 10, 0) for n in range(count)]).cli("run", "--json") for count in (2, 10))
    assert few.decision["interval"]["upper"] < many.decision["interval"]["upper"]


@pytest.mark.parametrize(("unnamed", "code"), [((None, 0, 35, 0), 1), ((None, 35, 0, 0), 3)])
def test_no_slice_hides_from_a_gap(project, unnamed, code):
    run = gap(project, [("a", 500, 0, 0), ("b", 0, 0, 60), ("c", 5, 0, 0), unnamed], max=0.5).cli("run")
    assert run.code == code and all(f"metadata.sex={name}" in run.out for name in ("b", "c", "(no value)"))


def test_scopes_and_ranges(project):
    suite = [case | {"metadata": {"region": "ns"[case["input"]["n"] % 2]}} for case in cases(160, 40)]
    scopes = {"young": ["input.n<160", "metadata.region=n"], "old": "input.n>=160", "rest": "metadata.region!=n"}
    rules = [{"id": name, "metric": "correct", "min": 0.7, "scope": scope} for name, scope in scopes.items()]
    ranges = {"field": "input.n", "cuts": [100, 160]}
    rules.append({"id": "gap", "metric": "correct", "kind": "gap", "by": ranges, "max": 0.5})
    run = project.setup(suite, rules=rules, slices=[ranges]).cli("run", "--json").json
    assert [(d["cases"]["observed"], d["estimate"]) for d in run["decisions"]] == [
        (80, 1),
        (40, 0),
        (100, 0.8),
        (200, 1),
    ]
    assert [each["scope"] for each in run["slices"]] == ["input.n<100", "input.n>=100 and input.n<160", "input.n>=160"]
    for scope in ("input.n>900", "input.n>=old", "metadata.region!=north"):
        assert project.cli("validate", "--set", f"rules.1.scope={scope}").code == 2


def with_baseline(project, worse_from, **config):
    app = "def predict(case, config):\n    return {'label': 'ab'[case['n'] >= int(open(config['file']).read())]}\n"
    project.write("new.txt", str(worse_from))
    project.write("old.txt", "95")
    config = config or {"baseline": {"config": {"file": "old.txt"}}}
    return project.setup(cases(100), app, {"config": {"file": "new.txt"}}, rules=[NO_WORSE], **config)


def test_one_command_measures_the_baseline_and_decides(project):
    assert with_baseline(project, 96).cli("plan", "--dry-run", "--json").json["calls"]["system"] == 200
    run = project.cli("run", "--json")
    assert (run.code, run.decision["opponent"]) == (0, run.json["baseline_run_id"])
    assert (project.cli("gate").code, project.cli("status").code) == (0, 0)
    project.write("old.txt", "100")
    assert "baseline" in project.cli("gate", "--json").json["details"][0]
    assert [with_baseline(project, 50).cli(command).code for command in ("run", "gate", "status")] == [1, 1, 1]
    assert project.cli("run").code == 1
    assert (project.cli("compare", "latest", "latest~1").code, project.cli("gate").code) == (0, 1)


def test_trying_again_does_not_make_a_regression_its_own_baseline(project):
    assert [with_baseline(project, 96, baseline="latest").cli("run").code for _ in range(2)] == [3, 0]
    assert [with_baseline(project, 50, baseline="latest").cli("run").code for _ in range(2)] == [1, 1]
    project.write("app.py", (project.root / "app.py").read_text() + "# A comment.\n")
    assert [project.cli(command).code for command in ("run", "gate", "status")] == [1, 1, 1]


def test_an_asserted_change_can_gate(project):
    suite = [{"input": {"n": n, "income": 10.5 * n}} for n in range(50)]
    shift = {"kind": "numeric_shift", "by": {"income": 1}}
    assert relate(project, suite, shift, None).cli("run", "--json").json["reasons"] == ["transform_declared"]
    run = relate(project, suite, shift, None, transform={"asserted_by": "Credit policy 4.2"}).cli("run", "--json")
    page = read_page(publish(project) / f"runs/{run.json['run_id'][:12]}/robustness.html")
    assert run.code == 0 and "asserted by Credit policy 4.2" in page.text


def test_a_repeated_cases_score_is_its_mean(project):
    app = "import collections\nSEEN = collections.Counter()\ndef predict(case):\n    SEEN[case['n']] += 1\n"
    app += "    return {'label': 'ab'[case['n'] < 10 and SEEN[case['n']] == 2]}\n"
    rules = [
        {"id": "mean", "metric": "correct", "min": 0.8},
        {"id": "never", "metric": "correct", "kind": "observed_count", "max_failures": 0},
    ]
    run = (
        project.setup(app=app, system={"repeats": 4}, rules=rules, concurrency={"system": 1}).cli("run", "--json").json
    )
    assert [(d["state"], d["estimate"], d["failures"]) for d in run["decisions"]] == [
        ("PASS", 0.95, 10),
        ("FAIL", 0.95, 10),
    ]
    assert (
        column(project, "score:correct")["c0"] == 0.75
        and "failed 1 of 4 times" in project.cli("inspect", "--failures").out
    )
    assert sum(usage["calls"] for usage in run["usage"].values()) == 200


def test_latency_and_tokens_are_measured_for_each_call(project, serve):
    def answer(request):
        usage = {"prompt_tokens": int(request.body["messages"][0]["content"]), "completion_tokens": 1}
        request.reply({"choices": [{"message": {"content": "a"}}], "usage": usage})

    system = {"chat": {"base_url": serve(answer).url, "model": "m", "prompt": "{n}"}}
    evaluators = [{"type": "tokens", "quantile": 0.5}, {"type": "latency"}]
    rules = [{"id": "cheap", "metric": "tokens", "max": 70}, {"id": "quick", "metric": "latency", "max": 30}]
    run = project.setup(cases(101), system=system, evaluators=evaluators, rules=rules).cli("run", "--json")
    assert (run.code, run.decision["estimate"], run.decision["interval"]) == (0, 51, {"lower": 41, "upper": 61})
    assert project.cli("run", "--json", "--reuse", "latest").json["decisions"] == run.json["decisions"]
    few = project.setup(cases(20), system=system, evaluators=evaluators, rules=rules).cli("run")
    assert few.code == 3 and "to ∞" in few.out
