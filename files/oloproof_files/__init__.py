"""This package reads users' files, and writes files safely. Every stage uses it."""
