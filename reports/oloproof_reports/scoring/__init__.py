"""The scoring check turns each output into a score."""
