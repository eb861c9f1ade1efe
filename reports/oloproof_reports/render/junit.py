"""This module writes JUnit XML: a test for each rule or probe, and a last one that fails whenever the command does."""

from xml.etree import ElementTree

from oloproof_reports.render.plain_text import inert
from oloproof_reports.render.terminal import plain
from oloproof_reports.view.blocks import Summary, Test
from oloproof_schema.errors import OloproofError

_NOT_IN_XML = str.maketrans({"\ufffe": "\\ufffe", "\uffff": "\\uffff"})


def junit_xml(summary: Summary) -> bytes:
    banner, (record_id, created_at) = summary.banner, summary.record
    lines = [*map(plain, (banner.lead, *banner.reasons, *banner.steps)), f"Exit code {banner.exit_code}."]
    gate = Test("release gate", banner.word, "unpassed" if banner.exit_code else "passed", lines)
    suite = _suite(f"oloproof.{summary.suite}", [*summary.tests, gate], banner.exit_code, {"record": record_id})
    suite.set("timestamp", created_at[:19])
    suite.set("time", f"{summary.seconds:.3f}")
    return _document(suite)


def error_xml(error: OloproofError) -> bytes:
    """For a command that reached no verdict, so that an earlier report is not read in its place."""
    lines = [f"No verdict was reached (exit {error.exit_code}).", *map(str, error.diagnostics)]
    test = Test("release gate", error.exit_code.name, "error", lines)
    return _document(_suite("oloproof", [test], error.exit_code, {}))


def _suite(name: str, tests: list[Test], exit_code: int, properties: dict[str, str]) -> ElementTree.Element:
    # What only warns must neither pass nor turn the build red.
    tags = [{"error": "error", "unpassed": "failure" if exit_code else "skipped"}.get(test.result) for test in tests]
    counts = {"failures": tags.count("failure"), "errors": tags.count("error"), "skipped": tags.count("skipped")}
    totals = {key: str(count) for key, count in {"tests": len(tests), **counts}.items()}
    suite = ElementTree.Element("testsuite", {"name": _text(name), **totals})
    listing = ElementTree.SubElement(suite, "properties")
    for key, value in properties.items():
        ElementTree.SubElement(listing, "property", name=key, value=value)
    for test, tag in zip(tests, tags, strict=True):
        case = ElementTree.SubElement(suite, "testcase", classname=_text(name), name=_text(test.name), time="0")
        lines = [_text(line) for line in test.lines if line]
        about = {"type": test.state, "message": lines[0]} if tag else {}
        ElementTree.SubElement(case, tag or "system-out", about).text = "\n".join(lines)
    return suite


def _document(suite: ElementTree.Element) -> bytes:
    root = ElementTree.Element("testsuites", {key: suite.attrib[key] for key in ("tests", "failures", "errors")})
    root.append(suite)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _text(text: str) -> str:
    return inert(text).translate(_NOT_IN_XML)
