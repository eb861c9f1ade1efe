"""This module runs one command, and turns whatever goes wrong into a message and an exit code.

A command is a module of `oloproof.commands` with `add_arguments(parser)` and `main(invocation) -> int`.
"""

import argparse
import os
import sys
from importlib import import_module

from oloproof.console import Console
from oloproof.failures import explained
from oloproof.invocation import Invocation
from oloproof_schema.errors import Exit


def dispatch(name: str, purpose: str, arguments: list[str]) -> int:
    console = Console()
    try:
        command = import_module(f"oloproof.commands.{name}")
        parser = argparse.ArgumentParser(prog=f"oloproof {name}", description=f"{purpose}.", allow_abbrev=False)
        command.add_arguments(parser)
        args = parser.parse_args(arguments)
        console.json_mode = getattr(args, "json", False)
        console.junit = getattr(args, "junit", None)
        call = Invocation(args, console)
        call.will_write(console.junit, "JUnit report")
        if getattr(args, "every_project", False):
            from oloproof.every_project import for_every_project

            return for_every_project(call, command.main, needs_suite=name == "run")
        return int(command.main(call))
    except BrokenPipeError:
        # The reader left, as `head` does. Nothing more can be said, and no verdict was delivered.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.UNFINISHED
    except (Exception, KeyboardInterrupt) as error:
        return console.fail(explained(error, "go on with `oloproof run --resume`" if name == "run" else None))
