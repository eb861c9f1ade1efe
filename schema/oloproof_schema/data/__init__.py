"""Readers for suites, training rows and recorded outputs."""
