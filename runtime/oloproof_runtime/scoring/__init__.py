"""From outputs to scores: one module for each family of evaluator."""
