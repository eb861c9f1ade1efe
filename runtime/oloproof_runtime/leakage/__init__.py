"""Looks for the cases of a suite in training data. The suite is indexed, and the training rows stream past."""
