# yaml-language-server: $schema=schema/release.schema.json
version: 1
allow_approximate_methods: true
leakage: required
rules:
  - {id: ranks, metric: roc_auc, min: 0.95}
  - id: any-size
    description: Small tumours are diagnosed about as well as large ones.
    metric: accuracy
    kind: gap
    by: {field: input.mean radius, cuts: [13]}
    max: 0.15
  - {id: beats-production, metric: roc_auc, kind: superiority}
