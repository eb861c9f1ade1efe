"""This package finds the difference in meaning between two compilations.

A change weakens unless something here shows otherwise.
"""
