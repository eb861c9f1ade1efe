"""Makes the perturbed copy of each case."""
