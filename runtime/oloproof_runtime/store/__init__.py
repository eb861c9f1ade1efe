"""The content-addressed evidence store."""
