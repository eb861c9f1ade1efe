import os
import py_compile

import pytest

import oloproof
from support.project import ECHO, cases

RAISING = ECHO.replace("    return", "    assert case['n'] >= 10\n    return")
FROM_FILE = "ANSWER = open('model.txt').read()\ndef predict(case):\n    return {'label': ANSWER}"


def rule(**terms):
    return [{"id": "r", "metric": "correct", **terms}]


def count(limit):
    return {"kind": "observed_count", "max_failures": limit}


@pytest.mark.parametrize(
    ("terms", "code", "reason"),
    [
        ({"min": 0.7}, 0, "lower_bound_meets_minimum"),
        ({"min": 0.85}, 3, "interval_overlaps_threshold"),
        ({"min": 0.96}, 1, "upper_bound_below_minimum"),
        ({"max": 0.96}, 0, "upper_bound_meets_maximum"),
        ({"max": 0.7}, 1, "lower_bound_above_maximum"),
        (count(20), 0, "observed_failures_within_limit"),
        (count(19), 3, "missing_could_change_outcome"),
        (count(9), 1, "observed_failures_exceed_limit"),
    ],
)
def test_eighty_right_ten_wrong_ten_raising(project, terms, code, reason):
    outcome = project.setup(cases(90, 10), RAISING, rules=rule(**terms)).cli("run", "--json")
    assert (outcome.code, outcome.json["exit_code"], outcome.decision["reasons"]) == (code, code, [reason])
    assert "90 observed, 10 missing, 0 excluded; 80 passed, 10 failed" in project.cli("gate").out


def test_an_undecided_rule_says_what_would_settle_it(project):
    assert "about 6 more cases" in project.setup(cases(30), rules=rule(min=0.9)).cli("run").out
    assert "Fix the 10 missing cases" in project.setup(cases(60), RAISING, rules=rule(min=0.9)).cli("run").out


@pytest.mark.parametrize(
    ("policy", "minimums", "code", "action"),
    [
        ({}, [0.99, 0.9], 1, "BLOCK"),
        ({"warn_on": ["INSUFFICIENT_EVIDENCE"]}, [0.9], 0, "WARN"),
        ({"warn_on": ["FAIL"]}, [0.99, 0.9], 3, "BLOCK"),
        ({"block_on": ["FAIL"]}, [0.9], 0, "WARN"),
        ({"block_on": [], "warn_on": ["FAIL"], "leakage": "required"}, [0.99], 3, "BLOCK"),
        ({"confidence_level": 0.5}, [0.85], 0, "ALLOW"),
    ],
)
def test_the_policy_weighs_the_states(project, policy, minimums, code, action):
    rules = [{"id": f"r{n}", "metric": "correct", "min": minimum} for n, minimum in enumerate(minimums)]
    outcome = project.setup(cases(90, 10), rules=rules, policy=policy).cli("run", "--json")
    assert (outcome.code, outcome.json["release_action"]) == (code, action)


def test_no_policy_allows_a_run_that_observed_nothing(project):
    assert (
        project.setup(cases(5), RAISING, rules=rule(**count(9)), policy={"block_on": [], "warn_on": ["FAIL"]})
        .cli("run")
        .code
        == 3
    )


def test_slices_and_scopes(project):
    suite = cases(100, 45)
    for n, case in enumerate(suite):
        case["metadata"] = {"region": "north" if n < 100 else "south" if n < 140 else "islands", "tier": 1}
    rules = [
        {"id": scope.split("=")[1], "metric": "correct", "min": 0.9, "scope": f"metadata.{scope}"}
        for scope in ("region=north", "region=south", "region=islands", "tier=1")
    ]
    result = project.setup(suite, rules=rules, slices=["metadata.region"]).cli("run", "--json").json
    assert [d["state"] for d in result["decisions"]] == ["PASS", "FAIL", "INSUFFICIENT_EVIDENCE", "FAIL"]
    assert [(s["scope"], s["estimate"]) for s in result["slices"]] == [
        ("metadata.region=north", 1),
        ("metadata.region=south", 0),
    ]
    assert result["slices_left_out"] == 1


@pytest.mark.parametrize(
    ("groups", "allowed", "code", "reason"),
    [
        (40, False, 4, "approximate_method_not_permitted"),
        (40, True, 0, "lower_bound_meets_minimum"),
        (20, True, 3, "interval_overlaps_threshold"),
        (19, True, 3, "too_few_clusters"),
    ],
)
def test_grouped_suites(project, groups, allowed, code, reason):
    suite = [case | {"group_id": n % groups} for n, case in enumerate(cases(400))]
    project.setup(suite, rules=rule(min=0.9), policy={"allow_approximate_methods": allowed})
    outcome = project.cli("run", "--json")
    assert (outcome.code, outcome.decision["reasons"]) == (code, [reason])


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("model.txt", "b", "model.txt"),
        ("helper.py", "X = 2", "helper.py"),
        ("weights/extra.bin", "1", "`weights`"),
        ("native.bin", "2", "`native.bin`"),
        ("suite.jsonl", cases(40), "had 50 cases and has 40"),
    ],
)
def test_a_change_makes_the_evidence_stale(project, name, content, named):
    for file, text in {"model.txt": "a", "helper.py": "X = 1", "weights/w.bin": "0", "native.bin": "1"}.items():
        project.write(file, text)
    system = {"version": "1", "code_paths": ["weights/"], "config": {"checkpoint": "native.bin"}}
    project.setup(app="import helper\n" + FROM_FILE, system=system, policy={"block_on": ["FAIL"]})
    assert (project.cli("run").code, project.cli("gate").code) == (0, 0)
    project.write(name, content)
    outcome = project.cli("gate", "--json")
    assert (outcome.code, outcome.decision["reasons"]) == (3, ["stale_evidence"])
    assert named in outcome.json["details"][0]
    assert project.cli("run").code == (1 if name == "model.txt" else 0)


def test_a_changed_evaluator_or_image_is_stale_too(project):
    project.write("a.png", b"one")
    project.setup([case | {"input": {"say": "a", "image": "a.png"}} for case in cases(50)]).cli("run")
    assert project.cli("gate", "--set", "evaluators.0.casefold=true").code == 3
    assert "another `system.version`" in project.cli("gate", "--set", "system.version=2").out
    renamed = ["--set", "evaluators.0.criterion=other", "--set", "rules.0.metric=other"]
    assert project.cli("gate", *renamed).code == 3
    project.write("a.png", b"two")
    assert project.cli("gate").code == 3


def test_a_model_replaced_during_the_run_decides_nothing(project):
    project.write("model.txt", "a")
    app = FROM_FILE + "\nimport os\nos.system('echo retrained > model.txt')"
    assert project.setup(app=app).cli("run", "--json").json["reasons"] == ["stale_evidence"]


def test_what_does_not_change_results_is_not_stale_and_calls_nothing(project):
    app = ECHO + "open('loads.log', 'a').write('x')\nopen('loads.log').read()"
    project.setup(cases(90, 10), app).cli("run")
    project.write("notes.txt", "unrelated")
    project.setup(cases(90, 10), app, rules=rule(min=0.99), description="New words", concurrency={"system": 2})
    assert project.cli("gate").code == 1
    assert project.cli("runs", "--json").json["runs"][0]["release_action"] == "BLOCK"
    assert (project.root / "loads.log").read_text() == "x"


def test_reuse_calls_only_for_new_inputs_and_only_for_the_same_system(project):
    project.write("model.txt", "a")
    project.setup(app=FROM_FILE).cli("run")
    project.write("suite.jsonl", cases(60)[5:])
    usage = project.cli("run", "--reuse", "latest", "--json").json["usage"]["system"]
    assert (usage["calls"], usage["reused"]) == (10, 45)
    project.write("model.txt", "b")
    outcome = project.cli("run", "--reuse", "latest")
    assert outcome.code == 2
    assert "model.txt" in outcome.err


def test_references(project):
    assert project.setup().cli("gate").code == 2
    first, second = (project.cli("run", "--json").json["run_id"] for _ in range(2))
    named = [
        project.cli("gate", ref, "--json").json.get("run_id") for ref in ("latest", "latest~1", first[:9], "x", "")
    ]
    assert named == [second, first, first, None, None]


def test_the_python_api(project):
    project.setup(cases(95, 5))
    plan = oloproof.compile(project.root)
    result = oloproof.run(plan)
    assert (result.release_action, result.decisions[0].estimate) == ("ALLOW", 0.95)
    assert oloproof.gate(plan).to_json() == project.cli("gate", "--json").json
    assert oloproof.gate(oloproof.compile(project.root, overrides=["rules.0.min=0.999"])).exit_code == 1
    for name, content in (("suite.jsonl", cases(99)), ("app.py", ECHO + "# edited")):
        project.write(name, content)
        assert oloproof.gate(plan).exit_code == 3
        with pytest.raises(oloproof.InputError, match=name):
            oloproof.run(plan)


def test_a_scratch_file_that_a_subprocess_writes_is_not_the_model(project):
    app = """
    import os
    def predict(case):
        os.system(f"echo a {case['n']} > scratch.txt")
        return {"label": open("scratch.txt").read()[0]}
    """
    project.setup(cases(20), app, concurrency={"system": 1})
    assert (project.cli("run").code, project.cli("gate").code) == (0, 0)


def test_an_edit_that_cached_bytecode_would_hide_is_measured(project):
    path = project.setup(app="def predict(case): return {'label': 'a'}").root / "app.py"
    py_compile.compile(path)
    before = path.stat()
    path.write_text(path.read_text().replace("'a'", "'b'"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.cli("run").code == 1


@pytest.mark.parametrize("more", [{"training": ["a.jsonl", "b.jsonl"]}, {"training": ["a.jsonl"], "near": True}])
def test_a_leakage_check_that_the_spec_has_outgrown_does_not_open_the_gate(project, more):
    for name in ("a.jsonl", "b.jsonl"):
        project.write(name, [{"n": 10_000, "say": "other"}])
    required = {"leakage": "required"}
    assert project.setup(leakage={"training": ["a.jsonl"]}, policy=required).cli("run").code == 0
    assert project.setup(leakage=more, policy=required).cli("gate", "--json").json["reasons"] == ["leakage_not_checked"]
    project.cli("leakage", "check", "--record")
    assert project.cli("gate").code == 0


def test_a_suite_that_is_read_again_gives_the_same_evidence_as_one_that_was_kept(project):
    project.setup(cases(40_000, 500))
    kept, read_again = oloproof.run(project.root), oloproof.run(oloproof.compile(project.root))
    assert kept.run.record.table == read_again.run.record.table
    assert len(kept.run.record.table.sizes) > 1
