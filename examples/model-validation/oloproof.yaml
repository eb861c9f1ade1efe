# yaml-language-server: $schema=schema/oloproof.schema.json
version: 1
project: loan-model
description: A small neural network that approves or denies synthetic loan applicants.
dataset: data/suite.jsonl
system:
  name: loan-model
  version: "1"
  callable: app:predict
  config: {checkpoint: models/seed_1.npz}
metamorphic:
  transforms:
    - name: noise
      description: Measurement error in income (thousands) and in the debt ratio.
      field: features
      perturb:
        kind: numeric_noise
        scale: {income: 1.0, debt_ratio: 0.02}
        bounds: {debt_ratio: [0, 1]}
        seed: 7
    - name: income_error
      description: Ever larger errors in income alone.
      field: features.income
      perturb: {kind: numeric_noise, scale: 1.0, bounds: [0, null]}
      sizes: [2, 5, 10]
    - name: raise
      description: Five thousand more income, and nothing else changed.
      field: features.income
      perturb: {kind: numeric_shift, by: 5}
evaluators:
  - {type: exact_match, criterion: correct, field: label}
  - {type: metamorphic_relation, relation: same_label, transform: noise, field: label, passes_when: flipped}
  - {type: metamorphic_relation, relation: same_label, transform: income_error, field: label, passes_when: flipped}
  - {type: metamorphic_relation, relation: score_not_lower, transform: raise, field: score}
slices: [metadata.region]
