"""This command prints one entry of the manual's page on blocked gates."""

from argparse import ArgumentParser

from oloproof.invocation import Invocation
from oloproof.scaffold import shipped_folder
from oloproof_schema.errors import Exit, InputError, suggest


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("code", nargs="?", metavar="CODE", help="as a blocked verdict names it (default: list them)")


def main(call: Invocation) -> int:
    sections = (shipped_folder("docs") / "blocked.md").read_text("utf-8").split("\n### ")[1:]
    entries = {
        code: text for each in sections for title, _, text in [each.partition("\n")] for code in title.split(", ")
    }
    if not (code := call.args.code):
        call.console.text("\n".join(entries))
        return Exit.ALLOWED
    if code not in entries:
        raise InputError(f"`{code}` is no reason that blocks", suggest(code, entries))
    call.console.text(f"{code}\n{entries[code].partition('## ')[0]}")
    return Exit.ALLOWED
