"""This package reads a project as it was at a commit. Nothing here writes to a repository or contacts a remote."""
