# yaml-language-server: $schema=schema/release.schema.json
version: 1
leakage: required
rules:
  - {id: accurate, metric: correct, min: 0.8}
