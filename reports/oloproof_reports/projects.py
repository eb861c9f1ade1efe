"""This module joins what a command gave for several projects into one text, one comment or one JUnit report."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from oloproof_reports.render.markdown import MarkdownWriter
from oloproof_reports.render.markdown_text import MOST_BYTES, code, within_limit
from oloproof_reports.render.plain_text import Style, columns, inert
from oloproof_reports.view.pieces import prose
from oloproof_schema.errors import Exit, counted

_OUTCOMES: dict[int, str] = {
    Exit.FAIL: "A rule failed",
    Exit.BAD_INPUT: "Bad usage, spec or data",
    Exit.INSUFFICIENT_EVIDENCE: "Not enough evidence",
    Exit.MANUAL_REVIEW: "Needs review",
    Exit.UNFINISHED: "Did not finish",
}


class Part(NamedTuple):
    folder: str
    exit_code: int = 0
    markdown: str = ""
    """Its own summary, which starts with a heading that gives the answer."""
    note: str = ""

    @property
    def outcome(self) -> str:
        return self.note or f"{_OUTCOMES.get(self.exit_code, 'Done')} (exit {self.exit_code})"


def removal(folder: str, blocks: bool) -> Part:
    note = "Weakens the gate: this project is removed or skipped, so nothing checks it."
    return Part(folder, Exit.MANUAL_REVIEW if blocks else Exit.ALLOWED, note=note)


def heading_text(folder: str, is_first: bool, style: Style) -> str:
    return "\n" * (not is_first) + style(f"== {inert(folder)} ==", "bold")


def overview_text(parts: Sequence[Part], style: Style) -> str:
    failed = sum(part.exit_code != Exit.ALLOWED for part in parts)
    title = counted(len(parts), "project") + f", {failed:,} with a problem" * bool(failed)
    return "\n".join(["", style(title, "bold"), *columns([[inert(part.folder), part.outcome] for part in parts])])


def joined_markdown(parts: Sequence[Part]) -> str:
    """Every project's answer comes first, so that a cut hides none."""
    if len(parts) == 1 and parts[0].markdown:
        return parts[0].markdown
    rows = [f"| {code(part.folder)} | {_answer(part)} |" for part in parts]
    start = "\n".join(
        [f"### Oloproof: {counted(len(parts), 'project')}", "", "| Project | Result |", "| --- | --- |", *rows]
    )
    sections = [f"---\n\n## {code(part.folder)}\n\n{part.markdown.strip()}" for part in parts if part.markdown]
    if len("\n\n".join([start, *sections]).encode(errors="replace")) >= MOST_BYTES:
        # One long summary must not crowd out the short ones.
        sections.sort(key=len)
    return within_limit("\n\n".join([start, *sections]) + "\n")


def _answer(part: Part) -> str:
    heading = part.markdown.partition("\n")[0].lstrip("# ")
    return (
        " ".join(filter(None, [heading and f"{heading}.", MarkdownWriter().inline(prose(part.note))])) or part.outcome
    )


def joined_junit(reports: Mapping[str, bytes]) -> bytes:
    """A suite for each project, named for its folder."""
    suites = []
    for folder, report in reports.items():
        for suite in ElementTree.fromstring(report):
            name = f"{suite.get('name')}.{inert(folder)}"
            suite.set("name", name)
            for case in suite.iter("testcase"):
                case.set("classname", name)
            suites.append(suite)
    totals = {key: str(sum(int(suite.attrib[key]) for suite in suites)) for key in ("tests", "failures", "errors")}
    root = ElementTree.Element("testsuites", totals)
    root.extend(suites)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"
