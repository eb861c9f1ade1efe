transforms:
  - name: blur
    description: A camera slightly out of focus. Is the plate still plainly scratched, or plainly clean?
    field: image
    perturb: {kind: blur, radius: 1.0}
    validity_labels: labels/blur.jsonl
    minimum_validity: 0.9
  - name: patch
    description: A grey sticker somewhere on the plate. Is it still plainly scratched, or plainly clean?
    field: image
    perturb: {kind: occlusion, size: 0.55, seed: 3}
    validity_labels: labels/patch.jsonl
    minimum_validity: 0.9
