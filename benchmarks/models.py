"""Times saved scikit-learn models against Evidently and a bare script, and prints a Markdown table.

Usage: models.py [PART ...], where the parts are the functions in PARTS.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import pandas as pd
from against_peers import HERE, fresh_run, row, script, versus
from harness import OLOPROOF, timed
from peer_environments import peer
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression

TRAINING = 10_000
DECIDED = (0, 1, 3)


def write_project(folder, rows, columns=20, classes=2, suffix="parquet", seeds=1):
    """With no classes, it is a regression."""
    folder.mkdir(exist_ok=True)
    if classes:
        shape = {"weights": [0.85], "n_informative": 8} if classes == 2 else {"n_classes": classes, "n_informative": 15}
        x, y = datasets.make_classification(TRAINING + rows, columns, flip_y=0.05, random_state=0, **shape)
    else:
        x, y = datasets.make_regression(TRAINING + rows, columns, noise=20, random_state=0)
    table = pd.DataFrame(x[:, :-1]).add_prefix("x")
    table["region"] = pd.qcut(x[:, -1], 4, labels=False if classes > 2 else ["west", "north", "south", "east"])
    for seed in range(seeds):
        kinds = {0: HistGradientBoostingRegressor, 2: HistGradientBoostingClassifier}
        model = kinds.get(classes, LogisticRegression)(random_state=seed)
        model.set_params(**{"early_stopping": True} if seed else {}).fit(table[:TRAINING], y[:TRAINING])
        joblib.dump(model, folder / f"model{seed or ''}.joblib")
    getattr(table.assign(label=y)[TRAINING:], f"to_{suffix}")(folder / f"test.{suffix}", index=False)
    names = {0: ["r2", "rmse", "mae"], 2: ["roc_auc", "accuracy", "average_precision", "f1", "log_loss"]}
    evaluators = [{"type": name} for name in names.get(classes, ["accuracy", "log_loss"])]
    evaluators += [{"type": "f1", "average": "macro"}] * (classes > 2)
    spec = {
        "project": "timing",
        "dataset": {"path": f"test.{suffix}", "expected": ["label"]},
        "slices": ["input.region"],
    }
    policy = {"allow_approximate_methods": True, "rules": [{"id": "r", "metric": evaluators[0]["type"], "min": 0.8}]}
    (folder / "oloproof.yaml").write_text(
        json.dumps(spec | {"system": {"model": "model.joblib"}, "evaluators": evaluators})
    )
    (folder / "release.yaml").write_text(json.dumps(policy))
    return folder


def against_bare(work, folder, repeats=3):
    ours, bare = (
        fresh_run(folder, repeats=repeats, allowed=DECIDED),
        script(sys.executable, "bare_model.py", folder, repeats),
    )
    row(work, ours, f"bare script: {bare}", f"{ours.seconds / bare.seconds:.2f}x the time")
    return ours


def evidently(scratch):
    for rows in (20_000, 500_000):
        ours = against_bare(work := f"{rows:,} rows", folder := write_project(scratch / str(rows), rows), 5)
        theirs = timed([peer("evidently"), HERE / "peers/on_evidently.py"], folder, 5, env={"DO_NOT_TRACK": "1"})
        versus(work, ours, "Evidently", theirs)


def large(scratch):
    against_bare("5,000,000 rows", write_project(scratch, 5_000_000), 1)


def shapes(scratch):
    against_bare("200,000 rows of CSV", write_project(scratch / "csv", 200_000, suffix="csv"), 1)
    against_bare("20,000 rows of 500 columns", write_project(scratch / "wide", 20_000, 500), 1)
    against_bare("200,000 rows of 100 classes", write_project(scratch / "classes", 200_000, classes=100), 1)
    against_bare("200,000 rows of a regression", write_project(scratch / "numbers", 200_000, classes=0), 1)


def commands(scratch):
    folder = write_project(scratch, 200_000, seeds=3)
    checkpoints = {f"s{seed}": {"model": f"model{seed or ''}.joblib"} for seed in range(3)}
    recipe = {"recipe": "r", "checkpoints": checkpoints, "rule": {"id": "r", "criterion": "roc_auc", "min": 0.8}}
    (folder / "seeds.yaml").write_text(json.dumps({"seeds": recipe}))
    for line in (
        "run --set system.model=model1.joblib",
        "run",
        "gate",
        "compare latest latest~1",
        "site --out site",
        "run --set baseline.model=model1.joblib",
        "seeds",
    ):
        row(f"`{line}`, 200,000 rows", timed([OLOPROOF, *line.split()], folder, 1, DECIDED), "", "")


PARTS = {part.__name__: part for part in (evidently, large, shapes, commands)}

if __name__ == "__main__":
    print("| Work | Oloproof | Against | Result |\n|---|---|---|---|")
    for name in sys.argv[1:] or PARTS:
        with TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
