# yaml-language-server: $schema=../schema/oloproof.schema.json
version: 1
project: scratch-detector
dataset: suite.jsonl   # `python make_plates.py` writes it
system: {name: scratch-detector, version: "1", callable: "app:predict"}
metamorphic: transforms.yaml
evaluators:
  - {type: exact_match, criterion: correct, field: label}
  - {type: metamorphic_relation, relation: same_label, transform: blur, field: label, passes_when: flipped}
  - {type: metamorphic_relation, relation: same_label, transform: patch, field: label, passes_when: flipped}
