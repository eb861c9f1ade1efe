"""This package holds the statistics, with which plans say what they can decide and runs decide it."""
