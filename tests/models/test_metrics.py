"""Each metric equals scikit-learn's, and works wherever a metric can be used."""

import numpy as np
import pytest
from sklearn import metrics

from support.measuring import estimates, given
from support.pages import publish, read_page


def classified(classes, size=200, seed=0, skill=1.5):
    draws = np.random.default_rng(seed)
    truth = np.random.default_rng(0).integers(0, classes, size)
    weights = np.exp(skill * np.eye(classes)[truth] + draws.normal(size=(size, classes))).round(1) + 0.1
    chances = weights / weights.sum(axis=1, keepdims=True)
    outputs = [{"label": int(row.argmax()), "probabilities": dict(enumerate(row.tolist()))} for row in chances]
    return truth, chances, outputs


def test_binary_metrics_equal_scikit_learn(project):
    truth, chances, outputs = classified(2)
    labels, scores = chances.argmax(axis=1), chances[:, 1]
    wanted = {
        "accuracy": metrics.accuracy_score(truth, labels),
        "precision": metrics.precision_score(truth, labels),
        "recall": metrics.recall_score(truth, labels),
        "f1": metrics.f1_score(truth, labels),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, labels),
        "mcc": metrics.matthews_corrcoef(truth, labels),
        "roc_auc": metrics.roc_auc_score(truth, scores),
        "average_precision": metrics.average_precision_score(truth, scores),
        "log_loss": metrics.log_loss(truth, scores),
        "brier": metrics.brier_score_loss(truth, scores),
    }
    assert estimates(given(project, truth.tolist(), outputs, wanted)) == pytest.approx(wanted)
    bare = [{"label": output["label"], "score": output["probabilities"][1]} for output in outputs]
    assert estimates(given(project, truth.tolist(), bare, wanted)) == pytest.approx(wanted)


def test_metrics_of_many_classes_equal_scikit_learn(project):
    truth, chances, outputs = classified(4)
    labels, evaluators = chances.argmax(axis=1), ["mcc", "balanced_accuracy", "roc_auc", "log_loss", "brier"]
    wanted = {
        "mcc": metrics.matthews_corrcoef(truth, labels),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, labels),
        "roc_auc": metrics.roc_auc_score(truth, chances, multi_class="ovr"),
        "log_loss": metrics.log_loss(truth, chances),
        "brier": metrics.brier_score_loss(truth, chances),
    }
    for name in ("precision", "recall", "f1"):
        for average in ("macro", "weighted"):
            evaluators.append({"type": name, "criterion": f"{name}_{average}", "average": average})
            wanted[f"{name}_{average}"] = getattr(metrics, f"{name}_score")(truth, labels, average=average)
    assert estimates(given(project, truth.tolist(), outputs, evaluators)) == pytest.approx(wanted)


def test_regression_metrics_take_a_column_of_predictions(project):
    found = estimates(given(project, [2, 4, 6, 8], [[3], [4], [5], [8]], ["mae", "rmse", "r2", "mape"]))
    assert found == pytest.approx({"mae": 0.5, "rmse": 0.5**0.5, "r2": 0.9, "mape": (1 / 2 + 1 / 6) / 4})


def test_a_class_is_found_by_its_name(project):
    outputs = [{"probabilities": {"churn": p, "stay": 1 - p}} for p in (0.9, 0.7, 0.6, 0.3, 0.2, 0.1)]
    labels, wanted = ["churn", "stay", "churn", "stay", "stay", "stay"], [0.875, 0.8333, 0.1333, 0.4176]
    evaluators = [{"type": name, "positive": "churn"} for name in ("roc_auc", "average_precision", "brier", "log_loss")]
    assert list(estimates(given(project, labels, outputs, evaluators)).values()) == pytest.approx(wanted, abs=1e-4)
    unknown = project.cli("run", "--set", "evaluators.0.positive=left")
    assert unknown.code == 2 and "`churn`, `stay`" in unknown.err


def test_a_class_that_no_case_has_is_named_as_untested(project):
    outputs = [{"label": label, "probabilities": {"a": 0.4, "b": 0.2, "c": 0.4}} for label in "accccc"]
    run = given(project, "aacccc", outputs, [{"type": "f1", "average": "macro"}]).cli("run", "--json")
    assert run.decision["estimate"] == pytest.approx(0.7778, abs=1e-4) and "`b`: untested" in run.json["details"][0]


@pytest.mark.parametrize("labels", [[1, 1] + [0] * 18, [0] * 18 + [1, 1]])
def test_ties_do_not_depend_on_order(project, labels):
    found = estimates(given(project, labels, [0.3] * 20, ["average_precision", "roc_auc"]))
    assert found == pytest.approx({"average_precision": 0.1, "roc_auc": 0.5})


def test_calibration_error_and_the_clip_of_log_loss(project):
    labels, scores = [1, 0, 1, 1, 0], [0, 0.04, 0.92, 0.92, 1]
    found = estimates(given(project, labels, scores, ["calibration_error", "log_loss"]))
    assert found == pytest.approx({"calibration_error": 0.36, "log_loss": metrics.log_loss(labels, scores)})
    assert "clipped at 2.2e-16" in project.cli("gate").out


def test_numbers_that_are_no_probabilities_are_missing_but_still_rank(project):
    run = given(project, [0, 1] * 20, [-3, 3] * 20, ["roc_auc", "brier"]).cli("run", "--json").json["metrics"]
    assert (run["roc_auc"]["estimate"], run["brier"]["missing_causes"]) == (1, {"not_probabilities": 40})


def test_a_target_of_zero_is_counted_and_named(project):
    run = given(project, [2, 0, 4], [3, 1, 4], ["mape"]).cli("run", "--json")
    assert (run.decision["estimate"], run.decision["missing_causes"]) == (0.25, {"zero_target": 1})
    assert run.json["unscored"][0]["examples"] == ["row-2"] and "row-2" in project.cli("gate").out


def test_one_class_decides_no_auc(project):
    rules = [{"id": "r", "metric": "roc_auc", "min": 0.5}]
    assert given(project, [1] * 40, [0.9] * 40, ["roc_auc"], rules).cli("run", "--json").json["reasons"] == [
        "metric_undefined"
    ]


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "f1", "mcc"])
def test_missing_cases_count_against_a_pass(project, name):
    labels = [0, 1] * 100
    outputs, rules = [{"label": label, "score": label} for label in labels], [{"id": "r", "metric": name, "min": 0.85}]
    assert given(project, labels, outputs, [name], rules).cli("run").code == 0
    assert given(project, labels, outputs[:150] + ["raise"] * 50, [name], rules).cli("run").code == 3
    assert given(project, labels, outputs, [name], rules, policy={}).cli("run").code == 4


def test_groups_widen_an_interval(project):
    truth, _, outputs = classified(2, 40)

    def width(extra):
        run = given(project, truth.repeat(10).tolist(), np.repeat(outputs, 10).tolist(), ["roc_auc"], extra=extra).cli(
            "run", "--json"
        )
        return run.decision["interval"]["upper"] - run.decision["interval"]["lower"]

    assert width(lambda n: {"group_id": n // 10}) > 2.5 * width(None)


EVERY_KIND = ["roc_auc", "f1", "log_loss", "brier", "calibration_error", "precision", "latency"]
PROFIT = (
    "def profit(expected, output, sample_weight):\n    return (sample_weight * output * (5 * expected - 2)).sum()\n"
)


def test_every_kind_of_metric_is_sliced_compared_and_published(project):
    truth, _, weak = classified(2, 300, skill=0.5)
    project.write("money.py", PROFIT)
    evaluators = [
        *EVERY_KIND,
        {"type": "python_metric", "criterion": "profit", "callable": "money:profit", "direction": "higher"},
    ]
    rules = [
        {"id": name, "metric": name, "kind": "superiority"}
        for name in ("roc_auc", "f1", "log_loss", "precision", "profit")
    ]
    given(
        project,
        truth.tolist(),
        list(zip(weak, classified(2, 300, 1, skill=3)[2], strict=True)),
        evaluators,
        rules,
        lambda n: {"metadata": {"k": n % 2}},
        slices=["metadata.k"],
    )
    project.write("app.py", "def predict(case, config):\n    return case['out'][config['which']]\n")
    project.cli("run", "--set", "system.config.which=0")
    run = project.cli("run", "--json", "--set", "system.config.which=1", "--baseline", "latest")
    assert (run.code, len(run.json["slices"])) == (0, 16), run.json["decisions"]
    assert run.json["metrics"]["profit"]["interval"]["lower"] < run.json["metrics"]["profit"]["estimate"]
    assert project.cli("compare", "latest~1", "latest").code == 1
    project.cli("store", "merge", ".oloproof", "--store", "public", "--without-content")
    page = read_page(publish(project, "--store", "public") / f"runs/{run.json['run_id'][:12]}/index.html").text
    assert all(words in page for words in ("Against the baseline", "ROC", "Precision by recall", "Reliability"))


def test_a_function_that_ignores_its_weights_is_refused(project):
    project.write("money.py", "def profit(expected, output, sample_weight):\n    return (expected == output).mean()\n")
    evaluator = {"type": "python_metric", "criterion": "profit", "callable": "money:profit"}
    run = given(project, [0, 1] * 20, [0, 1, 1, 1] * 10, [evaluator]).cli("run")
    assert run.code and "ignores `sample_weight`" in run.err


def test_seeds_take_any_metric(project):
    truth, _, _ = classified(2, 300)
    outputs = list(zip(*(classified(2, 300, seed, skill=2)[2] for seed in (1, 2, 3)), strict=True))
    given(project, truth.tolist(), outputs, ["roc_auc", "log_loss"])
    project.write("app.py", "def predict(case, config):\n    return case['out'][config['seed']]\n")
    checkpoints = {f"s{seed}": {"config": {"seed": seed}} for seed in range(3)}
    for rule, code in (({"criterion": "roc_auc", "min": 0.8}, 0), ({"criterion": "log_loss", "max": 0.1}, 1)):
        project.write("seeds.yaml", {"seeds": {"recipe": "r", "checkpoints": checkpoints, "rule": {"id": "r", **rule}}})
        assert project.cli("seeds").code == code
    assert project.cli("site", "--out", "site").code == 0


@pytest.mark.parametrize(
    ("evaluator", "system", "words"),
    [
        ({"type": "f1"}, {}, "needs `positive`"),
        ({"type": "f1", "average": "macro", "on_execution_error": "fail"}, {}, "no worst score"),
        ({"type": "mcc"}, {"repeats": 2}, "cannot use `repeats`"),
        ({"type": "tokens"}, {}, "with `field`"),
        ({"type": "accuracy"}, {"threshold": 0.3}, "only a `model`"),
    ],
)
def test_what_cannot_work_is_a_spec_error(project, evaluator, system, words):
    outcome = given(project, "abc", "abc", [evaluator], system=system).cli("validate")
    assert outcome.code == 2 and words in outcome.err


def test_a_stray_answer_is_no_class_of_the_suite(project):
    truth = ["a", "b", "c"] * 50
    outputs = [{"label": label} for label in ["junk", *truth[1:]]]
    assert (
        given(project, truth, outputs, ["balanced_accuracy"]).cli("run", "--json").decision["interval"]["lower"] > 0.9
    )
