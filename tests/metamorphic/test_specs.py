import pytest

from support.perturbing import POLITE, relate, text_cases

NOISE = {"kind": "numeric_noise", "scale": 1}


@pytest.mark.parametrize(
    ("perturb", "field", "options", "words"),
    [
        ({"kind": "blurr"}, "text", {}, "did you mean `blur`?"),
        ({"kind": "typos", "rat": 0.1}, "text", {}, "did you mean `rate`?"),
        ({"kind": "typos", "rate": 10}, "text", {}, "write 10% as `0.1`"),
        (POLITE, "txet", {}, "did you mean `text`?"),
        (POLITE, "n", {}, "`input.n` of case `c0` is `0`, not text"),
        (POLITE, None, {}, "name one of its fields: `n`, `text`"),
        ({"kind": "template", "template": "Hi {txt}"}, "text", {}, "drops the original"),
        (NOISE, "text", {}, '`input.text` of case `c0` is `"ticket number 0"`, not a number'),
        (NOISE | {"scale": {"nn": 1}}, None, {}, "no case has `input.nn`"),
        (NOISE | {"scale": {"n": 0}}, None, {}, "`n` must be above 0"),
        (NOISE | {"scale": "big"}, "n", {}, "`scale` must be a number"),
        (NOISE | {"bounds": [1, 0]}, "n", {}, "from low to high"),
        (NOISE | {"scale": {"n": 1}, "bounds": {"m": [0, 1]}}, None, {}, "`m` is not perturbed"),
        (NOISE, "n", {"transform": {"validity_labels": "l.jsonl"}}, "labels cannot verify"),
        (NOISE, "n", {"relation": {"relation": "score_not_lower"}}, "use a `numeric_shift`"),
        ({"kind": "categorical_swap", "map": {"a": ["b"]}}, "text", {}, "a single value"),
        ({"kind": "blur"}, "text", {}, "not an image file's path"),
        (POLITE, "text", {"relation": {"transform": "tt"}}, "did you mean `t`?"),
        (POLITE, "text", {"relation": {"relation": "same_score_within"}}, "`tolerance` is missing"),
        (POLITE, "text", {"relation": {"tolerance": 1}}, "has no tolerance"),
        (POLITE, "text", {"transform": {"sizes": [1]}}, "has no size"),
        (POLITE, "text", {"transform": {"validity_labels": "l.csv"}}, "kept as JSON Lines"),
        ({"kind": "typos"}, "text", {"transform": {"sizes": [0.1, 2]}}, "`rate` cannot be 2"),
        ({"kind": "typos"}, "text", {"transform": {"sizes": [0.1]}}, "did you mean `flips_under_t_at_0.1`?"),
    ],
)
def test_each_mistake_is_one_placed_error(project, perturb, field, options, words):
    outcome = relate(project, text_cases(1), perturb, field, ceiling=0.99, **options).cli("run", "--json")
    (error,) = (each for each in outcome.json["diagnostics"] if each["severity"] == "error")
    assert outcome.code == 2 and words in outcome.err and error["line"]
    assert not (project.root / ".oloproof").exists()


def test_a_missing_image_a_boolean_and_a_recorded_system_are_refused(project):
    relate(project, [{"input": {"image": "gone.png"}}], {"kind": "blur"}, "image")
    assert "names `gone.png`, which is not there" in project.cli("validate").err
    relate(project, [{"input": {"x": 1}}, {"input": {"x": True}}], NOISE, "x")
    assert "suite.jsonl:2" in project.cli("validate").err
    project.write("outputs.jsonl", [{"id": "c0", "output": 1}])
    relate(project, text_cases(1), POLITE, "text", system={"recorded": "outputs.jsonl"})
    assert "cannot answer for perturbed copies" in project.cli("validate").err


def test_transforms_in_their_own_file_are_an_input_and_their_paths_start_from_it(project):
    relation = {"type": "metamorphic_relation", "relation": "same_label", "transform": "t"}
    rules = [{"id": "r", "metric": "same_label_under_t", "min": 0.5}]
    project.setup(text_cases(20), metamorphic="checks/t.yaml", evaluators=[relation], rules=rules)
    transforms = [{"name": name, "field": "text", "perturb": POLITE} for name in ("t", "idle")]
    project.write("checks/t.yaml", {"transforms": transforms})
    outcome = project.cli("plan", "--dry-run", "--json")
    assert "checks/t.yaml" in [item["path"] for item in outcome.json["inputs"]]
    assert [s["labels"] for s in outcome.json["steps"] if s["kind"] == "transform"] == ["checks/labels/t.jsonl"]
    assert "no relation uses this" in outcome.err and "checks/t.yaml:" in outcome.err

    project.setup(text_cases(20), metamorphic="checks/t.yaml", evaluators=[relation, relation], rules=rules)
    assert "already gives the metric `same_label_under_t`" in project.cli("validate").err


def test_a_transforms_settings_make_a_run_stale_and_its_words_and_bar_do_not(project):
    relate(project, text_cases(30), {"kind": "typos"}, "text").cli("run")
    relate(project, text_cases(30), {"kind": "typos"}, "text", transform={"description": "x", "minimum_validity": 0.5})
    assert project.cli("gate", "--json").json["reasons"] == ["transform_not_checked"]
    relate(project, text_cases(30), {"kind": "typos", "rate": 0.2}, "text")
    assert project.cli("gate", "--json").json["reasons"] == ["stale_evidence"]
