import pytest

from support.project import cases

APP = "def predict(case, config):\n    return {'label': 'a' if case['n'] < config['right'] else 'b'}"
PASSES = (257, 262, 266, 267, 271)
RULES = [{"id": "any", "metric": "correct", "min": 0.999}]


def overrides(passes=PASSES):
    return {f"seed_{n}": {"config": {"right": right}} for n, right in enumerate(passes)}


def seeds(project, checkpoints, *flags, minimum=0.8, approximate=True):
    rule = {"id": "recipe_accurate", "criterion": "correct", "min": minimum}
    project.write("seeds.yaml", {"seeds": {"recipe": "r", "checkpoints": checkpoints, "rule": rule}})
    project.write("recipe.yaml", {"allow_approximate_methods": approximate, "leakage": "required", "rules": RULES})
    return project.cli("seeds", "seeds.yaml", "--policy", "recipe.yaml", *flags)


@pytest.fixture
def project(project):
    return project.setup(cases(300), APP, {"config": {"right": 300}})


def test_overrides_are_planned_run_and_decided(project):
    assert project.cli("run").code == 0
    result = seeds(project, overrides(), "--json", "--html", "seeds.html").json
    assert (result["state"], result["exit_code"]) == ("PASS", 0)
    assert result["estimate"] == pytest.approx(0.882)
    assert result["interval"] == pytest.approx({"lower": 0.83185, "upper": 0.92148}, abs=1e-5)
    assert result["unstable_cases"] == [f"c{n}" for n in range(257, 271)]
    assert "c299" in (project.root / "seeds.html").read_text()
    plan = project.cli("plan", "--dry-run", "--json").json
    assert "checkpoint:seed_4" in [step["id"] for step in plan["steps"]]
    assert plan["seeds"]["calls"]["system"] == 1500
    assert project.cli("gate").code == 0, "the checkpoints' runs must not become `latest`"


def test_references_and_what_the_policy_allows(project):
    for right in PASSES:
        project.cli("run", "--set", f"system.config.right={right}")
    references = {f"seed_{n}": f"latest~{n}" for n in range(5)}
    outcome = seeds(project, references)
    assert outcome.code == 0
    assert "45%" in outcome.out
    assert seeds(project, references, minimum=0.95).code == 1
    assert seeds(project, references, "--json", approximate=False).json["state"] == "MANUAL_REVIEW"
    assert seeds(project, {"a": "latest", "b": "latest~1"}, "--json").json["reasons"] == ["too_few_seeds"]
    failed = seeds(project, references | {"seed_5": "failed"}, "--json").json
    assert (failed["exit_code"], failed["cases"]["missing"]) == (3, 300)
    assert failed["interval"]["upper"] > 0.92148
    project.write("suite.jsonl", cases(299))
    assert seeds(project, references, "--json").json["reasons"] == ["stale_evidence"]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({}, "same system identity"),
        ({"suite": cases(299)}, "different suites"),
        ({"suite": cases(300, group_id="g")}, "groups"),
        ({"evaluators": [{"type": "contains", "criterion": "correct", "field": "label"}]}, "different ways"),
    ],
)
def test_unlike_or_repeated_checkpoints_are_refused(project, change, complaint):
    project.cli("run")
    project.setup(**{"suite": cases(300), "app": APP, "system": {"config": {"right": 300}}} | change).cli("run")
    before = project.snapshot(".oloproof")
    outcome = seeds(project, {"a": "latest~1", "b": "latest", "c": "failed"})
    assert (outcome.code, project.snapshot(".oloproof")) == (2, before)
    assert complaint in outcome.err


def test_an_untrusted_judge_decides_no_recipe(project):
    project.write("checks.py", "def judge(output):\n    return True")
    evaluator = {"type": "python", "criterion": "correct", "callable": "checks:judge"}
    project.setup(cases(300), APP, evaluators=[evaluator])
    assert seeds(project, overrides(PASSES[:3]), "--json").json["reasons"] == ["evaluator_not_validated"]


def test_a_mistake_in_an_override_points_into_the_seeds_file(project):
    outcome = seeds(project, overrides() | {"seed_9": {"confg": {"right": 1}}})
    assert outcome.code == 2
    assert "seeds.yaml:" in outcome.err
    assert "did you mean `config`?" in outcome.err


def test_checkpoints_that_the_callable_never_reads_are_one_system(project):
    project.write("app.py", "def predict(case):\n    return {'label': 'a'}")
    outcome = seeds(project, overrides())
    assert outcome.code == 2
    assert "has no `config` parameter" in outcome.err
    assert "same system identity" in outcome.err


def test_seeds_scored_by_an_evaluator_whose_helper_changed_are_refused(project):
    project.write("checks.py", "from bar import PASSES\ndef score(output):\n    return PASSES")
    evaluator = {"type": "python", "criterion": "correct", "callable": "checks:score", "deterministic": True}
    project.setup(cases(300), APP, evaluators=[evaluator])
    for right, passes in zip(PASSES, ("True", "True", "1 == 1"), strict=False):
        project.write("bar.py", f"PASSES = {passes}")
        project.cli("run", "--set", f"system.config.right={right}")
    outcome = seeds(project, {"a": "latest~2", "b": "latest~1", "c": "latest"})
    assert outcome.code == 2
    assert "different ways" in outcome.err
