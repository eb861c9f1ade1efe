"""This module is `oloproof store`, the command to verify, tidy or merge evidence stores."""

from argparse import ArgumentParser
from pathlib import Path

from oloproof.invocation import Invocation, add_flags
from oloproof_runtime.engine.maintenance import Tally, collect_garbage, merge, verify
from oloproof_runtime.engine.store import Store
from oloproof_schema.errors import Exit, InputError, counted
from oloproof_schema.names import STORE_NAME


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    verifying = actions.add_parser("verify", help="find any damaged or missing file")
    tidying = actions.add_parser("gc", help="remove the files that nothing refers to")
    tidying.add_argument("--dry-run", action="store_true", help="only count them")
    merging = actions.add_parser("merge", help="copy other stores into this one")
    merging.add_argument("sources", nargs="+", type=Path, metavar="DIR", help="a store, or the project that holds one")
    merging.add_argument(
        "--without-content", action="store_true", help="leave out inputs, outputs, images and error text"
    )
    for action in (verifying, tidying, merging):
        add_flags(action, "--config", "--store", "--json")


def main(call: Invocation) -> int:
    args = call.args
    store = call.store
    if args.action == "verify":
        tally = verify(store)
        if tally.problems:
            raise InputError(tally.problems)
        text = f"Intact: {_sizes(tally)}."
    elif args.action == "gc":
        removed = collect_garbage(store, args.dry_run)
        tally = removed or Tally()
        text = (
            f"{'Would remove' if args.dry_run else 'Removed'} {counted(tally.objects, 'file')} ({tally.bytes:,} bytes)."
        )
        if removed is None:
            text = "Removed nothing: another command is using the store. Try again when it ends."
    else:
        sources = [path / STORE_NAME if (path / STORE_NAME).is_dir() else path for path in args.sources]
        tally = merge(store, [Store(path) for path in sources], with_content=not args.without_content)
        text = f"Added {_sizes(tally)}."
    call.console.result({"records": tally.records, "objects": tally.objects, "bytes": tally.bytes}, lambda: text)
    return Exit.ALLOWED


def _sizes(tally: Tally) -> str:
    return f"{counted(tally.records, 'record')} and {counted(tally.objects, 'object')} ({tally.bytes:,} bytes)"
