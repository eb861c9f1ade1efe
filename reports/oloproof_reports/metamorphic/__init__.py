"""The metamorphic check compares each case with a perturbed copy."""
