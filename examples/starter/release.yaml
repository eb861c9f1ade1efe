# yaml-language-server: $schema=schema/release.schema.json
version: 1
rules:
  - {id: accurate, metric: correct, min: 0.8}
  - {id: well-formed, metric: known_label, kind: observed_count, max_failures: 0}
