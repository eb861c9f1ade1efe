"""Takes a repository's projects from a pull request to a published site: the workflows, and what their jobs do."""
