# yaml-language-server: $schema=../schema/release.schema.json
version: 1
rules:
  - {id: accurate, metric: correct, min: 0.9}
  - {id: steady-under-blur, metric: flips_under_blur, max: 0.1}
  - {id: steady-under-patch, metric: flips_under_patch, max: 0.1}
