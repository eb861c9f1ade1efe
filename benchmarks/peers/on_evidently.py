"""Four point estimates and one test of the saved model, by Evidently."""

import evidently
import joblib
import pandas as pd
from evidently import metrics, tests

table = pd.read_parquet("test.parquet")
table["chance"] = joblib.load("model.joblib").predict_proba(table.drop(columns="label"))[:, 1]
task = evidently.BinaryClassification(target="label", prediction_probas="chance")
data = evidently.Dataset.from_pandas(table, data_definition=evidently.DataDefinition(classification=[task]))
wanted = [metrics.RocAuc(tests=[tests.gte(0.8)]), metrics.Accuracy(), metrics.F1Score(), metrics.LogLoss()]
evidently.Report(wanted).run(data).save_json("report.json")
