"""This module is `oloproof status`, the command to say whether each project in the store may ship."""

from argparse import ArgumentParser

from oloproof.invocation import Invocation, add_flags
from oloproof_compiler.standing.plan import compile_status
from oloproof_reports.standing.page import standing_summary
from oloproof_schema.standing.result import Standing


def add_arguments(parser: ArgumentParser) -> None:
    add_flags(parser, "--config", "--store", "--json", "--summary")


def main(call: Invocation) -> int:
    standing = call.execute(compile_status(), Standing)
    return call.deliver(standing, standing_summary)
