"""The console is where commands write. Results go to stdout, and everything else to stderr."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

from oloproof_files.outputs import is_among, write_output
from oloproof_reports.render.diagnostics import annotation_lines, diagnostics_text
from oloproof_reports.render.plain_text import Style, defused, inert
from oloproof_schema.canonical import pretty
from oloproof_schema.errors import Diagnostic, InputError, OloproofError


def _style_for(stream: TextIO) -> Style:
    return Style(stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def diagnostic_json(diagnostic: Diagnostic) -> dict[str, Any]:
    place = asdict(diagnostic.place) if diagnostic.place else {}
    position = {key: place.get(key) for key in ("file", "line", "column")}
    return {"severity": diagnostic.severity, "message": diagnostic.message, **position, "hint": diagnostic.hint}


def is_about(error: OloproofError, path: Path) -> bool:
    return is_among(path, (Path(d.place.file) for d in error.diagnostics if d.place))


class Console:
    def __init__(self) -> None:
        self.json_mode = False
        self.junit: Path | None = None
        """Where `fail` reports that no verdict was reached."""
        self.style = _style_for(sys.stdout)

    def result(self, document: Any, text: Callable[[], str]) -> None:
        if self.json_mode:
            self.json(document)
        else:
            self.text(text())

    def text(self, text: str) -> None:
        _write(sys.stdout, defused(text.rstrip("\n")) + "\n")

    def json(self, document: Any) -> None:
        # The same JSON, in a spelling that a CI runner cannot take for a command.
        sys.stdout.buffer.write(pretty(document).replace("##[", "#\\u0023[").encode())
        sys.stdout.flush()

    def notice(self, text: str) -> None:
        _write(sys.stderr, defused(inert(text)) + "\n")

    def diagnostics(self, diagnostics: Sequence[Diagnostic]) -> None:
        if diagnostics:
            _write(sys.stderr, defused(diagnostics_text(diagnostics, _style_for(sys.stderr))) + "\n\n")
        self.annotate(diagnostics)

    def annotate(self, diagnostics: Sequence[Diagnostic]) -> None:
        """Under GitHub Actions only. Its runner reads commands from stderr too, which keeps stdout clean."""
        if diagnostics and os.environ.get("GITHUB_ACTIONS") == "true":
            lines = annotation_lines(diagnostics, Path(os.environ.get("GITHUB_WORKSPACE", ".")))
            _write(sys.stderr, "\n".join(lines) + "\n")

    def fail(self, error: OloproofError) -> int:
        self.diagnostics(error.diagnostics)
        # A file that the error is about is an input, even if it is empty, or else it is the report that was refused.
        if self.junit and not is_about(error, self.junit):
            from oloproof_reports.render.junit import error_xml

            with suppress(OSError, InputError):
                write_output(self.junit, "JUnit report", error_xml(error))
        if self.json_mode:
            self.json({"exit_code": int(error.exit_code), "diagnostics": list(map(diagnostic_json, error.diagnostics))})
        return error.exit_code

    @contextmanager
    def progress(self) -> Iterator[Callable[[str, int, int], None]]:
        """A bar on a terminal, and nothing elsewhere."""
        if not sys.stderr.isatty():
            yield lambda step, done, total: None
            return
        from rich import progress
        from rich.console import Console as RichConsole

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=RichConsole(stderr=True),
            transient=True,
        ) as bars:
            tasks: dict[str, progress.TaskID] = {}

            def update(step: str, done: int, total: int) -> None:
                if step not in tasks:
                    tasks[step] = bars.add_task(inert(step))
                bars.update(tasks[step], completed=done, total=total, visible=done < total)

            yield update
