"""Trains a production model and its challenger on the breast cancer data that ships with scikit-learn.

The data is the Wisconsin Diagnostic Breast Cancer set of Wolberg, Street and Mangasarian, from the UCI repository.
"""

from pathlib import Path

import joblib
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

data = load_breast_cancer(as_frame=True)
table = data.data.assign(diagnosis=data.target_names[data.target])
training, test = train_test_split(table, test_size=0.6, random_state=0, stratify=table["diagnosis"])
models = {
    "production": DecisionTreeClassifier(max_depth=2, random_state=0),
    "candidate": make_pipeline(StandardScaler(), LogisticRegression()),
}

here = Path(__file__).parent
for folder in ("data", "models"):
    (here / folder).mkdir(exist_ok=True)
training.to_csv(here / "data/training.csv", index=False)
test.to_csv(here / "data/test.csv", index=False)
for name, model in models.items():
    joblib.dump(model.fit(training.drop(columns="diagnosis"), training["diagnosis"]), here / f"models/{name}.joblib")
