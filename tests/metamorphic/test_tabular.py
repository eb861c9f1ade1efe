import random

import numpy as np
import pytest
from scipy import stats

from support.perturbing import column, relate

ANY = "def predict(case):\n    return {'label': str(case)}\n"


def copies(project, inputs, perturb, field=None, **options):
    suite = [{"id": f"c{n}", "input": value} for n, value in enumerate(inputs)]
    outcome = relate(project, suite, perturb, field, app=ANY, **options).cli("run")
    assert outcome.code == 3, outcome.err
    return list(column(project, "input@t").values())


def noise(scale, **settings):
    return {"kind": "numeric_noise", "scale": scale, **settings}


def test_the_documented_spec_reports_flips_and_keeps_copies_out_of_accuracy(project):
    incomes = [50 + n / 100 for n in range(-150, 150)]
    suite = [{"input": {"features": {"income": x, "debt_ratio": 0.3}}, "expected": {"label": x > 50}} for x in incomes]
    project.setup(suite=suite, app="def predict(case):\n    return {'label': case['features']['income'] > 50}\n")
    project.write(
        "oloproof.yaml",
        """
        project: loan-model
        dataset: suite.jsonl
        system: {callable: "app:predict"}
        metamorphic:
          transforms:
            - name: noise
              field: features
              perturb: {kind: numeric_noise, scale: {income: 1.0, debt_ratio: 0.02}, seed: 7}
        evaluators:
          - {type: exact_match, criterion: correct, field: label}
          - {type: metamorphic_relation, relation: same_label, transform: noise, field: label, passes_when: flipped}
        """,
    )
    run = project.cli("run", "--json")
    correct, flips = run.json["metrics"].values()
    moved = [copy["features"]["income"] for copy in column(project, "input@noise").values()]
    assert (run.code, correct["estimate"], correct["cases"]["observed"]) == (0, 1, 300)
    assert flips["metric"] == "flips_under_noise"
    assert flips["failures"] == sum((a > 50) != (b > 50) for a, b in zip(incomes, moved, strict=True)) > 30

    project.write("release.yaml", {"rules": [{"id": "steady", "metric": "flips_under_noise", "max": 0.99}]})
    gate = project.cli("gate", "--json")
    assert (gate.code, gate.decision["reasons"]) == (3, ["transform_declared"])
    assert "can never pass" in gate.err


def test_noise_is_gaussian_and_independent_between_fields_and_equal_cases(project):
    made = copies(project, [{"a": 10.0, "b": 0.5, "c": 1.5}] * 4000, noise({"a": 2, "b": 0.1}))
    a, b, c = np.array([list(copy.values()) for copy in made]).T
    assert stats.kstest(a, stats.norm(10, 2).cdf).pvalue > 0.01
    assert stats.kstest(b, stats.norm(0.5, 0.1).cdf).pvalue > 0.01
    assert stats.pearsonr(a, b).pvalue > 0.01
    assert set(c) == {1.5}


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_copy_owes_nothing_to_order_or_to_other_cases(project, with_ids):
    def by_input(suite, seed=0):
        relate(project, suite, noise(1, seed=seed), "x", app=ANY).cli("run")
        return {case["x"]: column(project, "input@t")[name]["x"] for name, case in column(project, "input").items()}

    suite = [{"input": {"x": n + 0.5}} | ({"id": f"c{n}"} if with_ids else {}) for n in range(20)]
    whole = by_input(suite)
    assert by_input(random.Random(0).sample(suite, 10)).items() < whole.items()
    assert not by_input(suite, seed=1).items() & whole.items()


def test_integers_stay_integers_and_a_pair_that_rounding_leaves_alone_is_excluded_and_not_called(project):
    made = copies(project, [{"age": 2**60 + 7}] + [{"age": 40}] * 499, noise(1), "age")
    changed = [copy["age"] for copy in made[1:] if copy]
    assert {type(age) for age in changed} == {int} and 40 not in changed
    assert np.mean(changed) == pytest.approx(40, abs=0.25)
    assert made[0] is None or abs(made[0]["age"] - 2**60 - 7) < 6
    run = project.cli("inspect", "--json").json
    assert made.count(None) == pytest.approx(500 * (2 * stats.norm.cdf(0.5) - 1), abs=35)
    assert run["verdict"]["decisions"][0]["cases"]["excluded"] == made.count(None)
    assert run["usage"]["system@t"]["calls"] == 500 - made.count(None)


def test_a_whole_number_among_fractions_is_not_rounded(project):
    made = copies(project, [{"x": 50}, {"x": 49.5}], noise(0.01), "x")
    assert all(copy and 0 < abs(copy["x"] - x) < 0.1 for copy, x in zip(made, (50, 49.5), strict=True))


def test_noise_that_is_rounded_away_is_warned_of_and_decimals_undo_that(project):
    assert copies(project, [{"x": n} for n in range(30)], noise(0.01), "x") == [None] * 30
    assert "rounded away" in project.cli("validate").err
    assert project.cli("gate", "--json").decision["cases"] == {"observed": 0, "missing": 0, "excluded": 30}
    made = copies(project, [{"x": n} for n in range(30)], noise(0.1, decimals=2), "x")
    assert sum(bool(copy) and copy["x"] == round(copy["x"], 2) for copy in made) > 25


def test_bounds_hold_but_never_drag_an_outlier_in(project):
    inputs = [{"ratio": 0.99, "count": 1}] * 200 + [{"ratio": 7.5, "count": 1}] * 50
    made = copies(project, inputs, noise({"ratio": 0.1, "count": 3}, bounds={"ratio": [0, 1], "count": [0.5, None]}))
    assert max(copy["ratio"] for copy in made[:200] if copy) == 1
    assert all(7 < copy["ratio"] <= 7.5 for copy in made[200:] if copy)
    assert min(copy["count"] for copy in made if copy) == 1 < max(copy["count"] for copy in made if copy)


def test_lists_nulls_and_odd_paths(project):
    inputs = [{"v": [[1.5, None], [1.5]]}, {"v": None}, {"w": 1}, {"v": []}]
    (first, gap), (second,) = (made := copies(project, inputs, noise(1), "v"))[0]["v"]
    assert gap is None and len({first, second, 1.5}) == 3 and made[1:] == [None] * 3
    shift = {"kind": "numeric_shift", "by": {"Sepal.Length": 1, "v.-1": -2}}
    assert copies(project, [{"Sepal.Length": 1.5, "v": [1, 2]}], shift) == [{"Sepal.Length": 2.5, "v": [1, 0]}]
    assert copies(project, [3], {"kind": "numeric_shift", "by": 2}) == [5]


def test_swaps_happen_at_once_keep_types_and_exclude_unmapped_values(project):
    swap = {"kind": "categorical_swap", "map": {"yes": "no", "no": "yes", "1": 0, "true": False}}
    made = copies(project, [{"x": x} for x in ("yes", "no", "maybe", 1, 1.0, "1", True, None)], swap, "x")
    assert [repr(copy and copy["x"]) for copy in made] == ["'no'", "'yes'", "None", "0", "0.0", "'0'", "False", "None"]


def test_swaps_by_field_with_a_probability(project):
    swap = {"kind": "categorical_swap", "map": {"a": {"x": "y"}, "b": {"x": None}}, "probability": 0.3}
    made = [copy or {"a": "x", "b": "x"} for copy in copies(project, [{"a": "x", "b": "x"}] * 1000, swap)]
    assert stats.binomtest(sum(copy["a"] == "y" for copy in made), 1000, 0.3).pvalue > 0.01
    assert stats.binomtest(sum(copy == {"a": "y", "b": None} for copy in made), 1000, 0.09).pvalue > 0.01


def test_sizes_give_a_curve_along_which_each_case_moves_further_the_same_way(project):
    suite = [{"input": {"x": n / 100}} for n in range(-200, 200)]
    rules = [{"id": "steady", "metric": "flips_under_t_at_0.1", "max": 0.5}]
    app = "def predict(case):\n    return case['x'] > 0\n"
    relate(project, suite, noise(1), "x", app=app, transform={"sizes": [1, 0.1]}, rules=rules)
    assert project.cli("plan", "--dry-run", "--json").json["calls"]["system"] == 1200
    small, large = project.cli("run", "--json").json["metrics"].values()
    assert 0 < small["interval"]["upper"] < large["interval"]["lower"]
    metrics = project.cli("inspect", "--json").json["metrics"]
    assert [(m["curve"], m["copies"]["size"], m["lower_is_better"]) for m in metrics] == [
        ("flips_under_t", 0.1, True),
        ("flips_under_t", 1, True),
    ]
    x, near, far = (
        np.array([v["x"] for v in column(project, f"input{c}").values()]) for c in ("", "@t_at_0.1", "@t_at_1")
    )
    assert far - x == pytest.approx(10 * (near - x))


def test_reuse_takes_the_copies_outputs_and_never_the_null_of_an_unchanged_one(project):
    swap = {"kind": "categorical_swap", "map": {"a": "b"}}
    relate(project, [{"input": {"x": "b"}}, {"input": {"x": "a"}}], swap, "x", app=ANY).cli("run")
    before = column(project, "output@t")
    usage = project.cli("run", "--reuse", "latest", "--json").json["usage"]["system@t"]
    assert (usage["calls"], usage["reused"]) == (0, 1)
    assert column(project, "output@t") == before == {"row-1": None, "row-2": {"label": "{'x': 'b'}"}}


def test_the_plan_counts_batches_as_a_run_of_several_chunks_makes_them(project):
    suite = [{"input": {"x": n + 0.5, "padding": "p" * 5000}} for n in range(1000)]
    app = "def predict(cases):\n    return [case['x'] > 9 for case in cases]\n"
    relate(project, suite, noise(1), "x", app=app, system={"batch_size": 300})
    made = sum(usage["calls"] for usage in project.cli("run", "--json").json["usage"].values())
    assert project.cli("plan", "--dry-run", "--json").json["calls"]["system"] == made == 8
