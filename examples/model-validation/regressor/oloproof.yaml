# yaml-language-server: $schema=../schema/oloproof.schema.json
version: 1
project: credit-limit
dataset: ../data/suite.jsonl
system: {name: credit-limit, version: "1", callable: "app:predict"}
leakage: {training: [../data/training.jsonl]}
metamorphic:
  transforms:
    - name: noise
      field: features
      perturb: {kind: numeric_noise, scale: {income: 1.0, debt_ratio: 0.02}, seed: 7}
evaluators:
  - {type: predictive_absolute_error, criterion: limit_error, field: limit, target_range: [0, 50]}
  - {type: metamorphic_relation, relation: same_score_within, transform: noise, field: limit, tolerance: 0.5}
