"""Calls made in worker processes: the pool, the worker, and what a worker can be asked to load."""
