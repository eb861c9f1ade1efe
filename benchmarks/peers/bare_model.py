"""The least that can be done with a saved model: read, predict once, and print point estimates."""

from glob import glob

import joblib
import pandas as pd
from sklearn import metrics

(name,) = glob("test.*")
table, model = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(name), joblib.load("model.joblib")
labels = table.pop("label")
if not hasattr(model, "classes_"):
    said = model.predict(table)
    print(
        [
            score(labels, said)
            for score in (metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score)
        ]
    )
else:
    chances = model.predict_proba(table)
    said = model.classes_[chances.argmax(axis=1)]
    print(
        metrics.accuracy_score(labels, said),
        metrics.f1_score(labels, said, average="macro"),
        metrics.log_loss(labels, chances),
    )
    if len(model.classes_) == 2:
        print(metrics.roc_auc_score(labels, chances[:, 1]), metrics.average_precision_score(labels, chances[:, 1]))
