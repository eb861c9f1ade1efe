"""A run takes one system through one suite."""
