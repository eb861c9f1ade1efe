"""The comparison check pairs two runs, case by case."""
