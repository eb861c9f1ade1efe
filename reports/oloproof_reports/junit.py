"""JUnit XML: a test for each rule or probe, and a last one that fails whenever the command does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from oloproof_reports import sentences
from oloproof_reports.terminal.text import inert
from oloproof_schema.errors import OloproofError
from oloproof_schema.evidence.comparison import Comparison
from oloproof_schema.evidence.drift import DriftCheck, ProbeResult
from oloproof_schema.evidence.record import Record, Stored
from oloproof_schema.evidence.run import Run
from oloproof_schema.evidence.seeds import Recipe
from oloproof_schema.evidence.verdict import Decision, Verdict
from oloproof_schema.plans.run import Metric

_Tag = Literal["failure", "error", "skipped"]
_NOT_IN_XML = str.maketrans({"\ufffe": "\\ufffe", "\uffff": "\\uffff"})


@dataclass
class _Test:
    name: str
    tag: _Tag | None
    """None for a pass."""
    state: str
    lines: Sequence[str | None]
    """The first is the message."""


def junit_xml(stored: Stored[Record], verdict: Verdict | None) -> bytes:
    """`verdict` replaces a run's own."""
    match record := stored.record:
        case Run():
            name, tests = record.project, _verdict_tests(verdict or record.verdict, record.metrics)
        case Comparison():
            name, tests = "compare", _verdict_tests(record.verdict, [change.metric for change in record.changes])
        case Recipe():
            rule = _rule_test(record.decision, record.metric, record.confidence_level, record.exit_code)
            name, tests = f"{record.recipe}.seeds", [rule, _gate_test(record.exit_code, rule.state, rule.lines)]
        case DriftCheck():
            probes = [_probe_test(probe, record.exit_code) for probe in record.probes]
            gate = _gate_test(record.exit_code, record.outcome, [f"The outcome is {record.outcome}."])
            name, tests = f"{record.project}.drift", [*probes, gate]
        case _:
            raise TypeError(f"a {type(record).__name__} holds no verdict")
    suite = _suite(f"oloproof.{name}", tests, {"record": stored.id})
    suite.set("timestamp", record.created_at[:19])
    suite.set("time", f"{record.seconds if isinstance(record, Run) else 0:.3f}")
    return _document(suite)


def error_xml(error: OloproofError) -> bytes:
    """For a command that reached no verdict, so that an earlier report is not read in its place."""
    lines = [f"No verdict was reached (exit {error.exit_code}).", *map(str, error.diagnostics)]
    test = _Test("release gate", "error", error.exit_code.name, lines)
    return _document(_suite("oloproof", [test], {}))


def _verdict_tests(verdict: Verdict, metrics: Sequence[Metric]) -> list[_Test]:
    by_name = {metric.name: metric for metric in metrics}
    rules = [
        _rule_test(
            decision,
            by_name.get(decision.metric) or Metric(name=decision.metric, evaluator=""),
            verdict.confidence_level,
            verdict.exit_code,
        )
        for decision in verdict.decisions
    ]
    lines = [sentences.headline(verdict), *verdict.details, sentences.next_steps(verdict.reasons)]
    return [*rules, _gate_test(verdict.exit_code, verdict.release_action, lines)]


def _rule_test(decision: Decision, metric: Metric, confidence: float, exit_code: int) -> _Test:
    lines = [sentences.finding(decision, metric, confidence), sentences.tally(decision, metric)]
    if decision.state == "PASS":
        return _Test(decision.rule_id, None, decision.state, lines)
    advice = [sentences.why(decision.reasons), sentences.what_would_settle(decision)]
    return _Test(decision.rule_id, _unpassed(exit_code), decision.state, [*lines, *advice])


def _probe_test(probe: ProbeResult, exit_code: int) -> _Test:
    similarity = "" if probe.similarity is None else f", with a similarity of {probe.similarity:.2f}"
    lines = [f"The probe is {probe.outcome}{similarity}.", *probe.violations, *probe.errors]
    tag = None if probe.outcome == "stable" else "error" if probe.outcome == "unreachable" else _unpassed(exit_code)
    return _Test(probe.id, tag, probe.outcome, lines)


def _unpassed(exit_code: int) -> _Tag:
    """What only warns must neither pass nor turn the build red."""
    return "failure" if exit_code else "skipped"


def _gate_test(exit_code: int, state: str, lines: Sequence[str | None]) -> _Test:
    return _Test("release gate", "failure" if exit_code else None, state, [*lines, f"Exit code {exit_code}."])


def _suite(name: str, tests: list[_Test], properties: dict[str, str]) -> ElementTree.Element:
    tags = [test.tag for test in tests]
    counts = {"failures": tags.count("failure"), "errors": tags.count("error"), "skipped": tags.count("skipped")}
    totals = {key: str(count) for key, count in {"tests": len(tests), **counts}.items()}
    suite = ElementTree.Element("testsuite", {"name": _text(name), **totals})
    listing = ElementTree.SubElement(suite, "properties")
    for key, value in properties.items():
        ElementTree.SubElement(listing, "property", name=key, value=value)
    for test in tests:
        case = ElementTree.SubElement(suite, "testcase", classname=_text(name), name=_text(test.name), time="0")
        lines = [_text(line) for line in test.lines if line]
        about = {"type": test.state, "message": lines[0]} if test.tag else {}
        ElementTree.SubElement(case, test.tag or "system-out", about).text = "\n".join(lines)
    return suite


def _document(suite: ElementTree.Element) -> bytes:
    root = ElementTree.Element("testsuites", {key: suite.attrib[key] for key in ("tests", "failures", "errors")})
    root.append(suite)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _text(text: str) -> str:
    return inert(text).translate(_NOT_IN_XML)
