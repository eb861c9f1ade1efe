"""This package takes a repository's projects from a pull request to a published site."""
