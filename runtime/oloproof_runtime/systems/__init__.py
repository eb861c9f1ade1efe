"""A system is a callable, a service or a chat model."""
