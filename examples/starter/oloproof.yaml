# yaml-language-server: $schema=schema/oloproof.schema.json
version: 1
project: ticket-router
dataset: data/suite.jsonl
system:
  name: ticket-router
  version: "1"
  callable: app:predict
evaluators:
  - {type: exact_match, criterion: correct, field: label}
  - {type: regex, criterion: known_label, field: label, pattern: "^(billing|account|technical)$"}
slices: [metadata.channel]
