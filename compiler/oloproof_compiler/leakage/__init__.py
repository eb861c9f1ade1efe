"""The leakage check looks for cases in training data."""
