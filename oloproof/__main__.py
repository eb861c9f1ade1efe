"""This module lets `python -m oloproof` run the command line."""

from oloproof.cli import main

main()
