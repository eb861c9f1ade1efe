"""Writes the workflows that take a project from a pull request to a published site."""
