"""Real models, saved as their libraries save them."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import oloproof
from support.measuring import APPROXIMATE, estimates
from support.perturbing import column

RANKS = [{"id": "ranks", "metric": "roc_auc", "min": 0.6}]
NUMBERS = ["debt", "tenure"]


@pytest.fixture(scope="module")
def data():
    draws = np.random.default_rng(0)
    frame = pd.DataFrame({"debt": draws.normal(size=300), "tenure": draws.integers(0, 40, 300)})
    frame["plan type"] = draws.choice(["basic", "gold", "silver"], 300)
    risk = 2 * frame["debt"] - frame["tenure"] / 20 + 2 * (frame["plan type"] == "gold") + draws.normal(size=300)
    return frame.assign(label=(risk > 0).astype(int))


def saved(project, model, test, name="test.csv", evaluators=("roc_auc", "accuracy"), system=None, **config):
    if isinstance(model, bytes):
        project.write(path := "model.onnx", model)
    elif not isinstance(path := model, str):
        joblib.dump(model, project.root / (path := "model.joblib"))
    (test.to_csv if name.endswith("csv") else test.to_parquet)(project.root / name, index=False)
    spec = {
        "project": "p",
        "dataset": {"path": name, "expected": ["label"]},
        "system": {"model": path, **(system or {})},
    }
    project.write("oloproof.yaml", spec | {"evaluators": [{"type": each} for each in evaluators], **config})
    project.write("release.yaml", APPROXIMATE | {"rules": [RANKS[0] | {"metric": evaluators[0]}]})
    return project


def truth(model, features, labels):
    chances, said = model.predict_proba(features)[:, 1], model.predict(features)
    return pytest.approx(
        {"roc_auc": metrics.roc_auc_score(labels, chances), "accuracy": metrics.accuracy_score(labels, said)}
    )


def test_lightgbm_gets_its_columns_by_name(project, data):
    from lightgbm import LGBMClassifier

    features = data.drop(columns="label").astype({"plan type": "category"})
    model = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(features, data["label"])
    test = data[["label", "tenure", "plan type", "debt"]].assign(spare=1)
    assert estimates(saved(project, model, test)) == truth(model, features, data["label"])
    refused = saved(project, model, test.drop(columns="debt")).cli("run")
    assert refused.code == 2 and "needs `debt`" in refused.err


@pytest.mark.parametrize(("name", "batch"), [("test.csv", 7), ("test.parquet", 500)])
def test_xgboost_gets_its_training_codes(project, data, name, batch):
    from xgboost import XGBClassifier

    features, kept = data.drop(columns="label").astype({"plan type": "category"}), data["plan type"] != "basic"
    model = XGBClassifier(n_estimators=20, enable_categorical=True, n_jobs=1).fit(features, data["label"])
    saved(project, model, data[kept].astype({"plan type": "category"}), name, system={"batch_size": batch})
    assert estimates(project) == truth(model, features[kept], data["label"][kept])


@pytest.mark.parametrize(("name", "batch"), [("test.csv", 1), ("test.parquet", 60)])
def test_blank_cells_reach_an_imputer_as_nan(project, data, name, batch):
    test = data[:60].assign(**{"plan type": data["plan type"].where(data.index % 4 > 0)})
    text = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    columns = make_column_transformer((text, ["plan type"]), remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression()).fit(features := test.drop(columns="label"), test["label"])
    assert estimates(saved(project, model, test, name, system={"batch_size": batch})) == truth(
        model, features, test["label"]
    )


@pytest.mark.parametrize(("classes", "written"), [(["101", "102"], [101, 102]), ([False, True], [0, 1])])
def test_labels_are_matched_to_the_models_classes(project, data, classes, written):
    model = LogisticRegression().fit(data[NUMBERS], labels := np.array(classes)[data["label"]])
    saved(project, model, data.assign(label=np.array(written)[data["label"]]))
    assert estimates(project) == truth(model, data[NUMBERS], labels)


def test_a_threshold_a_baseline_and_a_relation_on_one_model(project, data):
    model = LogisticRegression().fit(data[NUMBERS], data["label"])
    joblib.dump(LogisticRegression().fit(data[["tenure"]], data["label"]), project.root / "old.joblib")
    more = {"name": "more", "perturb": {"kind": "numeric_shift", "by": {"debt": 1}}, "asserted_by": "Policy"}
    saved(
        project,
        model,
        data,
        evaluators=["recall", "roc_auc", "mcc"],
        system={"threshold": 0.2},
        baseline={"model": "old.joblib"},
        metamorphic={"transforms": [more]},
    )
    relation = "{type: metamorphic_relation, criterion: up, relation: score_not_lower, transform: more,"
    relation += " field: probabilities.1}"
    rules = "rules=[{id: a, metric: roc_auc, kind: superiority}, {id: b, metric: up, min: 0.95}]"
    run = project.cli("run", "--json", "--set", f"evaluators.2={relation}", "--set", rules)
    recall = metrics.recall_score(data["label"], model.predict_proba(data[NUMBERS])[:, 1] >= 0.2)
    assert (run.code, run.json["metrics"]["recall"]["estimate"]) == (0, pytest.approx(recall))


def test_a_second_run_stores_the_suite_once_and_a_new_model_is_stale(project, data):
    saved(project, LogisticRegression().fit(data[NUMBERS], data["label"]), data, "test.parquet")
    first, second = (project.cli("run", "--json", *flags).json for flags in ([], ["--reuse", "latest"]))
    tables = [project.cli("inspect", ref, "--json").json["table"]["columns"] for ref in ("latest", "latest~1")]
    assert first["metrics"] == second["metrics"] and tables[0]["input"] == tables[1]["input"]
    assert '"plan type"' in project.cli("inspect", "--case", "row-3").out
    assert project.cli("site", "--out", "site", "--include-content").code == 0
    joblib.dump(LogisticRegression(C=0.1).fit(data[NUMBERS], data["label"]), project.root / "model.joblib")
    assert project.cli("gate", "--json").json["reasons"] == ["stale_evidence"]
    (project.root / "model.joblib").unlink()
    assert "there is no file `model.joblib`" in project.cli("plan", "--dry-run").err


@pytest.mark.parametrize("zipmap", [True, False])
def test_onnx(project, data, zipmap):
    from skl2onnx import to_onnx

    features, labels = data[NUMBERS].to_numpy("float32"), np.array(["stay", "churn"])[data["label"]]
    model = LogisticRegression().fit(features, labels)
    exported = to_onnx(model, features, options={"zipmap": zipmap}).SerializeToString()
    found = estimates(
        saved(project, exported, data[NUMBERS].assign(label=labels), evaluators=["roc_auc", "accuracy", "log_loss"])
    )
    assert found.pop("log_loss") == pytest.approx(metrics.log_loss(labels, model.predict_proba(features)), rel=1e-4)
    assert found == truth(model, features, labels)


def test_margins_are_no_probabilities(project, data):
    from skl2onnx import to_onnx

    exported = to_onnx(SVC().fit(features := data[NUMBERS].to_numpy("float32"), data["label"]), features)
    refused = saved(project, exported.SerializeToString(), data[[*NUMBERS, "label"]], evaluators=["log_loss"]).cli(
        "run"
    )
    assert refused.code == 2 and "gives no probabilities" in refused.err


def test_mlflow(project, data, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    import mlflow.sklearn

    model = LogisticRegression().fit(data[NUMBERS], data["label"])
    mlflow.sklearn.save_model(model, project.root / "logged", pip_requirements=[], serialization_format="cloudpickle")
    assert estimates(saved(project, "logged", data)) == truth(model, data[NUMBERS], data["label"])


SAME_AS_PANDAS = """
import pandas as pd

WHOLE = pd.{read}.drop(columns="label")

def predict(table):
    pd.testing.assert_frame_equal(table, WHOLE.iloc[table["n"]].reset_index(drop=True))
    return {{"label": table["n"].to_numpy() * 0}}
"""
TYPED = pd.DataFrame(
    {
        "n": range(4),
        "gappy": [1, None, 3, 4],
        "zip": ["00123", "00456", "00789", "01000"],
        "word": ["a", "NA", None, "b"],
        "flag": [True, False, True, True],
        "maybe": [True, None, False, True],
        "nullable": pd.array([1, None, 3, 4], "Int64"),
        "small": np.arange(4, dtype="float32"),
        "kind": pd.Categorical(["lo", "hi", None, "lo"], ["lo", "mid", "hi"], ordered=True),
        "at": pd.to_datetime(["2026-01-02 03:04", None, "2026-01-03 00:00", "2026-01-04 00:00"]).tz_localize(
            "Europe/Paris"
        ),
        "label": 0,
    }
)


@pytest.mark.parametrize("name", ["test.csv", "test.parquet"])
def test_a_callable_gets_what_pandas_would_have_read(project, name):
    (TYPED.to_csv if name.endswith("csv") else TYPED.to_parquet)(project.root / name, index=False)
    app, dataset = SAME_AS_PANDAS.format(read=f"read_{name[5:]}({name!r})"), {"path": name, "expected": ["label"]}
    project.setup(
        app=app,
        system={"batch_format": "pandas", "batch_size": 1},
        dataset=dataset,
        slices="input.zip",
        min_slice_support=1,
    )
    run = project.cli("run", "--json").json
    assert list(column(project, "error").values()) == [None] * 4
    assert run["slices"][0]["scope"] == "input.zip=00123"


def test_a_slow_callable_gets_a_hint(project, monkeypatch):
    monkeypatch.setattr("oloproof_runtime.engine.calls._PACE_AFTER_S", 0)
    monkeypatch.setattr("oloproof_runtime.runs.call_step._WORTH_A_HINT_S", 0)
    project.write("torch.py", "")
    assert (
        "batch_format: pandas" in project.setup(app="import torch\ndef predict(case):\n    return 1\n").cli("run").err
    )


@pytest.mark.parametrize("kind", ["rare", "regression"])
def test_init_writes_a_project_that_the_model_passes_and_a_constant_does_not(project, data, kind):
    from sklearn.dummy import DummyClassifier, DummyRegressor

    test = data.assign(
        label=(data["debt"] > 1.5).astype(int) if kind == "rare" else 3 * data["debt"] + data["tenure"] / 10
    )
    good, constant = (
        (LogisticRegression(C=100), DummyClassifier()) if kind == "rare" else (LinearRegression(), DummyRegressor())
    )
    joblib.dump(good.fit(test[NUMBERS], test["label"]), project.root / "m.pkl")
    test.to_csv(project.root / "test.csv", index=False)
    assert project.cli("init", "--model", "m.pkl", "--dataset", "test.csv").code == 0
    assert project.cli("run").code == 0
    joblib.dump(constant.fit(test[NUMBERS], test["label"]), project.root / "m.pkl")
    assert project.cli("run").code in (1, 3)


def test_a_notebook_gives_objects_and_gets_a_falsy_block(project, data, monkeypatch):
    monkeypatch.chdir(project.root)
    spec = {"project": "p", "dataset": {"path": data, "expected": ["label"]}, "evaluators": [{"type": "roc_auc"}]}
    model, policy = LogisticRegression().fit(data[NUMBERS], data["label"]), APPROXIMATE | {"rules": RANKS}
    passed = oloproof.run(spec | {"system": {"model": model}}, policy=policy)
    assert passed and len(repr(passed)) < 400 and "<table>" in passed._repr_html_()
    assert oloproof.gate(spec | {"system": {"model": model}}, policy=policy)
    blocked = oloproof.run(spec | {"system": {"model": lambda table: {"score": -table["debt"]}}}, policy=policy)
    assert not blocked and "FAIL" in repr(blocked)


def fitted_on_codes(kind, features, labels):
    from lightgbm import LGBMClassifier
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.ensemble import HistGradientBoostingClassifier
    from xgboost import XGBClassifier

    encoder = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    model = {
        "encoder": make_pipeline(
            make_column_transformer((encoder, ["area"]), remainder="passthrough"), LogisticRegression()
        ),
        "lightgbm": CalibratedClassifierCV(LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1), cv=2),
        "xgboost": CalibratedClassifierCV(XGBClassifier(n_estimators=10, enable_categorical=True, n_jobs=1), cv=2),
        "histograms": HistGradientBoostingClassifier(max_iter=10),
    }[kind]
    features = features if kind == "encoder" else features.astype({"area": "category"})
    return model.fit(features, labels), features


@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        ("encoder", ["02134", "94107", "00501"]),
        ("encoder", ["1", "?", "2"]),
        ("encoder", ["?", "1", "2"]),
        ("lightgbm", ["1", "2", "3"]),
        ("xgboost", ["1.5", "2", "3"]),
        ("histograms", ["02134", "94107", "00501"]),
    ],
)
def test_codes_reach_a_model_as_the_text_that_it_was_fitted_on(project, data, kind, codes):
    area = data["plan type"].map(dict(zip(["basic", "gold", "silver"], codes, strict=True)))
    model, features = fitted_on_codes(kind, data[NUMBERS].assign(area=area), data["label"])
    assert estimates(saved(project, model, features.assign(label=data["label"]))) == truth(
        model, features, data["label"]
    )


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_native_booster_gets_its_columns_and_gives_probabilities(project, data, library):
    import lightgbm
    import xgboost

    features = data[NUMBERS].assign(plan=pd.Categorical(data["plan type"].str.len() * 10))
    if library == "lightgbm":
        model = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(features, data["label"]), 10)
        chances = model.predict(features)
    else:
        matrix = xgboost.DMatrix(features, data["label"], enable_categorical=True)
        chances = (model := xgboost.train({"objective": "binary:logistic"}, matrix, 10)).predict(matrix)
    saved(project, model, features.iloc[:, ::-1].assign(label=data["label"]), evaluators=["roc_auc"])
    assert estimates(project) == pytest.approx({"roc_auc": metrics.roc_auc_score(data["label"], chances)})


def test_cases_pair_whatever_the_order_of_the_columns(project, data):
    model = LogisticRegression().fit(data[NUMBERS], data["label"])
    for names in (NUMBERS, NUMBERS[::-1]):
        assert saved(project, model, data[[*names, "label"]]).cli("run").code == 0
    compared = project.cli("compare", "latest", "latest~1")
    assert compared.code == 3 and "Difference" in compared.out and "suites differ" not in compared.out


def on_tables(project, data, body, evaluator, rule):
    project.write("app.py", f"def predict(table):\n    return {body}\n")
    saved(project, "unused", data, evaluators=[evaluator])
    system = {"callable": "app:predict", "batch_format": "pandas"}
    dataset = {"path": "test.csv", "expected": ["label"]}
    project.write(
        "oloproof.yaml", {"project": "p", "dataset": dataset, "system": system, "evaluators": [{"type": evaluator}]}
    )
    project.write("release.yaml", APPROXIMATE | {"rules": [{"id": "r", "metric": evaluator, **rule}]})
    return project.cli("run", "--json")


def test_one_timed_batch_is_one_observation(project, data):
    run = on_tables(project, data, "table['debt']", "latency", {"max": 30})
    assert (run.code, run.decision["state"]) == (3, "INSUFFICIENT_EVIDENCE")


def test_a_result_with_a_shuffled_index_is_refused(project, data):
    run = on_tables(project, data, "table.sort_values('debt')['debt']", "rmse", {"max": 30})
    assert run.code == 2 and "sort_index" in run.out + run.err


def test_a_table_may_hold_infinities_and_bins(project, data, monkeypatch):
    from lightgbm import LGBMClassifier

    monkeypatch.chdir(project.root)
    features = data[NUMBERS].assign(ratio=data["debt"] / data["tenure"])
    assert np.isinf(features["ratio"]).any()
    model = LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1).fit(features, data["label"])
    table = features.assign(label=data["label"], band=pd.cut(data["tenure"], 3))
    spec = {"project": "p", "dataset": {"path": table, "expected": ["label"]}, "system": {"model": model}}
    result = oloproof.run(spec | {"evaluators": [{"type": "roc_auc"}]}, policy=APPROXIMATE | {"rules": RANKS})
    wanted = truth(model, features, data["label"])
    assert result.decisions[0].estimate == pytest.approx(wanted.expected["roc_auc"])
    assert estimates(saved(project, model, table)) == wanted


def test_a_folder_of_partitions_is_a_suite_and_goes_stale(project, data):
    from lightgbm import LGBMClassifier

    features = data.drop(columns="label").astype({"plan type": "category"})
    model = LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1).fit(features, data["label"])
    saved(project, model, data, dataset={"path": "shards", "expected": ["label"]})
    data.to_parquet(project.root / "shards", partition_cols=["plan type"])
    assert estimates(project) == truth(model, features, data["label"])
    assert project.cli("gate").code == 0
    next((project.root / "shards").rglob("*.parquet")).unlink()
    assert project.cli("gate", "--json").json["reasons"] == ["stale_evidence"]
