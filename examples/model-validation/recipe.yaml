# yaml-language-server: $schema=schema/release.schema.json
# The policy of `oloproof seeds`. The interval over seeds is approximate, so it decides only with this opt-in.
version: 1
allow_approximate_methods: true
rules:
  - {id: accurate, metric: correct, min: 0.8}
