"""Runs one command, and turns whatever goes wrong into a message and an exit code.

A command is a module of `oloproof.commands` with `add_arguments(parser)` and `main(invocation) -> int`.
"""

import argparse
import errno
import os
import sys
from importlib import import_module

from oloproof.console import Console
from oloproof.invocation import Invocation
from oloproof_schema.errors import Exit, InputError, OloproofError, Place, RunError

_BAD_PATH = (errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EACCES, errno.EROFS, errno.ENAMETOOLONG)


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
        return int(command.main(call))
    except BrokenPipeError:
        # The reader left, as `head` does. Nothing more can be said, and no verdict was delivered.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.UNFINISHED
    except (Exception, KeyboardInterrupt) as error:
        if os.environ.get("OLOPROOF_DEBUG") and not isinstance(error, OloproofError):
            raise
        return console.fail(_explained(error, name))


def _explained(error: BaseException, command: str) -> OloproofError:
    if isinstance(error, OloproofError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return RunError("interrupted", "go on with `oloproof run --resume`" if command == "run" else None)
    if isinstance(error, MemoryError):
        return RunError("out of memory")
    if isinstance(error, OSError) and error.strerror:
        path = error.filename2 or error.filename
        place = Place(os.path.relpath(path)) if isinstance(path, str) else None
        return (InputError if error.errno in _BAD_PATH else RunError)(error.strerror.lower(), place=place)
    hint = "this is a bug in Oloproof; set OLOPROOF_DEBUG=1 for a traceback to report"
    return RunError(f"internal error: {type(error).__name__}: {error}", hint)
