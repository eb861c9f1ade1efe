# yaml-language-server: $schema=schema/oloproof.schema.json
version: 1
project: tumours
description: Tells malignant tumours from benign ones, from measurements of cell nuclei.
dataset: {path: data/test.csv, expected: [diagnosis]}
system: {name: logistic regression, model: models/candidate.joblib}
baseline: {name: decision tree, model: models/production.joblib}
leakage: {training: [data/training.csv]}
evaluators:
  - {type: roc_auc, positive: malignant}
  - {type: recall, positive: malignant}
  - {type: accuracy}
  - {type: log_loss}
slices:
  - {field: input.mean radius, cuts: [13]}
