"""This module carries out a command for each project under the current folder, and joins what they give.

This is `--all`.
"""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from oloproof.console import Console, is_about
from oloproof.failures import explained
from oloproof.invocation import Invocation
from oloproof.projects import find_projects, refuse_namesakes, removed_projects
from oloproof_files.outputs import write_output
from oloproof_reports.projects import Part, heading_text, joined_junit, joined_markdown, overview_text, removal
from oloproof_schema.errors import Diagnostic, InputError
from oloproof_schema.names import CONFIG_NAME
from oloproof_schema.reasons import worst_exit

_OF_ONE_PROJECT = ("config", "seeds", "drift", "plan", "out", "resume")


class _KeepingConsole(Console):
    """Keeps the results that must be joined. Text for a terminal goes out at once."""

    def __init__(self, is_markdown: bool) -> None:
        super().__init__()
        self._is_markdown = is_markdown
        self.markdown = ""
        self.document: dict[str, Any] = {}

    def text(self, text: str) -> None:
        if self._is_markdown:
            self.markdown += text
        else:
            super().text(text)

    def json(self, document: Any) -> None:
        self.document = document


def for_every_project(call: Invocation, command: Callable[[Invocation], int], needs_suite: bool) -> int:
    """One project's failure stops no other. With `needs_suite`, those that only check for drift are passed over."""
    given, top, console = vars(call.args), Path.cwd(), call.console
    if flag := next((name for name in _OF_ONE_PROJECT if given.get(name)), None):
        raise InputError(f"--{flag} is for one project, so it does not go with --all")
    found = find_projects(top)
    folders = [folder for folder in found if not needs_suite or os.path.lexists(top / folder / CONFIG_NAME)]
    if not folders:
        raise InputError(f"no project here has an {CONFIG_NAME}", "check for drift with `oloproof drift check`")
    if given.get("store"):
        refuse_namesakes(top, folders)
    removed = removed_projects(top, found, given["base"]) if given.get("base") else []
    parts, documents, reports = list[Part](), [], {}
    for folder in folders:
        if not (console.json_mode or given.get("summary")):
            console.text(heading_text(folder, is_first=not parts, style=console.style))
        code, kept, reports[folder] = _carry_out(call, command, folder)
        parts.append(Part(folder, code, kept.markdown))
        documents.append({"folder": folder, **kept.document, "exit_code": code})
    parts += [Part(each, 0, note="Not run, as it only checks for drift.") for each in found if each not in folders]
    parts += [removal(each, given["fail_on_weakening"]) for each in removed]
    console.annotate(
        [Diagnostic(f"Weakens the gate. The project {each} is gone.", severity="warning") for each in removed]
    )
    exit_code = worst_exit(part.exit_code for part in parts)
    if console.junit:
        write_output(console.junit, "JUnit report", joined_junit(reports))
    if given.get("summary"):
        console.text(joined_markdown(parts))
    else:
        rest = {"not_run": sorted({*found} - {*folders}), "removed": removed}
        console.result(
            {"projects": documents, **rest, "exit_code": exit_code}, lambda: overview_text(parts, console.style)
        )
    return exit_code


def _carry_out(
    call: Invocation, command: Callable[[Invocation], int], folder: str
) -> tuple[int, _KeepingConsole, bytes]:
    """Gives the exit code, what was printed and the JUnit report."""
    console = _KeepingConsole(bool(getattr(call.args, "summary", None)))
    console.json_mode = call.console.json_mode
    with TemporaryDirectory() as scratch:
        console.junit = call.console.junit and Path(scratch, "report.xml")
        own = call.another(Namespace(**vars(call.args) | {"config": Path(folder, CONFIG_NAME)}), console)
        try:
            code = int(command(own))
        except BrokenPipeError:
            raise
        except Exception as error:
            failure = explained(error)
            if call.console.junit and is_about(failure, call.console.junit):
                raise
            code = int(console.fail(failure))
        return code, console, console.junit.read_bytes() if console.junit else b""
