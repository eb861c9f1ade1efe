# yaml-language-server: $schema=../schema/release.schema.json
version: 1
leakage: required
rules:
  - {id: close, metric: limit_error, max: 2.5}
