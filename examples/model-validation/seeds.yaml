# yaml-language-server: $schema=schema/seeds.schema.json
seeds:
  recipe: loan-model
  checkpoints:
    seed_1: {config: {checkpoint: models/seed_1.npz}}
    seed_2: {config: {checkpoint: models/seed_2.npz}}
    seed_3: {config: {checkpoint: models/seed_3.npz}}
    seed_4: {config: {checkpoint: models/seed_4.npz}}
    seed_5: {config: {checkpoint: models/seed_5.npz}}
  rule: {id: recipe_accurate, criterion: correct, min: 0.8}
