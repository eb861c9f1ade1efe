"""Flags that several commands share, and what they turn into."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oloproof.console import Console
from oloproof_schema.data.files import write_named
from oloproof_schema.names import CONFIG_NAME, STORE_NAME

if TYPE_CHECKING:
    from oloproof_compiler.project import Sources
    from oloproof_runtime.context import Options
    from oloproof_runtime.store.store import Store
    from oloproof_schema.evidence.record import Record, Stored
    from oloproof_schema.evidence.verdict import Verdict


def count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help=f"the project's spec (default: {CONFIG_NAME})")


def add_specs(parser: ArgumentParser, policy_default: str = "release.yaml beside it") -> None:
    add_config(parser)
    parser.add_argument("--policy", type=Path, metavar="FILE", help=f"the rules (default: {policy_default})")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a spec key, as in system.config.checkpoint=b.npz",
    )


def add_other_specs(parser: ArgumentParser) -> None:
    for kind in ("seeds", "drift"):
        parser.add_argument(f"--{kind}", type=Path, metavar="FILE", help=f"default: {kind}.yaml, if it is there")


def add_store(parser: ArgumentParser) -> None:
    parser.add_argument("--store", type=Path, metavar="DIR", help=f"the store (default: {STORE_NAME} beside the spec)")


def add_reference(parser: ArgumentParser) -> None:
    parser.add_argument("ref", nargs="?", default="latest", metavar="REF", help="latest, latest~N or a run id's start")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document and nothing else")


def add_formats(parser: ArgumentParser, junit: bool = True) -> None:
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print one JSON document and nothing else")
    formats.add_argument("--summary", choices=["markdown"], help="print a block for a pull request")
    if junit:
        parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")


def add_execution(parser: ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="make the calls on a Dask cluster")
    parser.add_argument("--show-output", action="store_true", help="let what your code prints through to stderr")


def config_of(args: Namespace) -> Path:
    config: Path = args.config or Path(CONFIG_NAME)
    return config / CONFIG_NAME if config.is_dir() else config


def sources_of(args: Namespace) -> "Sources":
    from oloproof_compiler.project import Sources

    return Sources(config_of(args), args.policy, getattr(args, "seeds", None), getattr(args, "drift", None), args.set)


def store_of(args: Namespace) -> "Store":
    from oloproof_runtime.store.store import Store

    return Store(args.store or config_of(args).parent / STORE_NAME)


@contextmanager
def execution(args: Namespace, console: Console) -> Iterator["Options"]:
    """With a progress bar, for as long as the block lasts."""
    from oloproof_runtime.context import Options

    with console.progress() as progress:
        flags = {name: getattr(args, name) for name in ("resume", "reuse", "scheduler", "show_output") if name in args}
        yield Options(**flags, progress=progress, notice=console.notice)


def publish(
    args: Namespace,
    console: Console,
    stored: "Stored[Record]",
    verdict: "Verdict | None",
    document: Any,
    text: Callable[[], str],
) -> None:
    """Prints a record in the form that `add_formats` chose. `verdict` replaces a run's own."""
    if args.junit:
        from oloproof_reports.junit import junit_xml

        write_named(args.junit, junit_xml(stored, verdict))
    if args.summary:
        from oloproof_reports.summary import summary_markdown

        console.text(summary_markdown(stored, verdict))
    else:
        console.result(document, text)
