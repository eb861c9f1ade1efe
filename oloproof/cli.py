"""This module is the command line. It imports only the command that was asked for, so `--help` is instant."""

import argparse
import gc
import signal
import sys

COMMANDS = {
    "init": "Start a project",
    "validate": "Check the specs, and nothing more",
    "schema": "Write the specs' JSON Schemas, for editors",
    "plan": "Show what a run would do, and what each rule can decide",
    "run": "Call the system, store the evidence and decide the rules",
    "gate": "Decide a stored run again, with no calls",
    "status": "Say whether each project in the store may ship",
    "explain": "Say what to do about a reason that blocks",
    "runs": "List the stored runs",
    "inspect": "Show a run's cases, with the traceback of a failed call",
    "compare": "Compare two runs, case by case",
    "leakage": "Look for the suite's cases in training data",
    "labels": "Export pairs or verdicts for labelling, and import the labels",
    "seeds": "Judge a training recipe across its seeds",
    "drift": "Record a hosted model's answers, and notice when they change",
    "report": "Write one run as a single HTML or Markdown file",
    "site": "Render the whole store as a static site",
    "store": "Verify, tidy or merge evidence stores",
    "ci": "Do a job of the workflows that `init --ci` writes",
}
_EPILOGUE = """\
exit codes:
  0 allowed    1 a rule failed    2 bad usage, spec or data
  3 insufficient evidence    4 manual review    5 did not finish"""


def _parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:<10}{purpose}" for name, purpose in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="oloproof",
        usage="oloproof [--version] COMMAND [--help] ...",
        description=f"Release gates for models: nothing exits 0 without evidence.\n\ncommands:\n{listing}",
        epilog=_EPILOGUE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    return parser


def _dispatch(command: str, *flags: str) -> int:
    from oloproof.dispatch import dispatch

    return dispatch(command, COMMANDS[command], list(flags))


def run_cli(arguments: list[str]) -> int:
    if arguments[:1] == ["run"]:
        from oloproof.early_worker import early_worker_for

        with early_worker_for(arguments[1:]):
            return _dispatch(*arguments)
    if arguments and arguments[0] in COMMANDS:
        return _dispatch(*arguments)
    parser = _parser()
    if arguments and not arguments[0].startswith("-"):
        from oloproof_schema.errors import suggest

        parser.error(f"unknown command {arguments[0]!r}; {suggest(arguments[0], COMMANDS)}")
    if parser.parse_args(arguments).version:
        from importlib.metadata import version

        print(f"oloproof {version('oloproof-gate')}")
        return 0
    parser.print_help(sys.stderr)
    return 2


def main() -> None:
    # Collecting while modules load, or tearing them down at exit, would only cost time.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    code = run_cli(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
