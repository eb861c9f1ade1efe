"""A verdict, as `run`, `gate` and `compare` print it."""

from collections.abc import Mapping

from oloproof_reports import sentences
from oloproof_reports.terminal.text import Style, columns, inert
from oloproof_schema.evidence.record import Stored
from oloproof_schema.evidence.run import Run
from oloproof_schema.evidence.verdict import Decision, Verdict
from oloproof_schema.plans.run import Metric
from oloproof_schema.wording import counted

_INDENT = " " * 11
_MOST_SLICES = 5


def run_text(stored: Stored[Run], verdict: Verdict, style: Style) -> str:
    run = stored.record
    metrics = {metric.name: metric for metric in run.metrics}
    system = " ".join(filter(None, (run.system.name, run.system.version)))
    reused = sum(usage.reused for usage in run.usage.values())
    title = f"Run {stored.id[:12]} of {inert(system)}: {counted(run.table.cases, 'case')} in {run.seconds:.1f} s"
    sections = [
        [style(title + (f", {counted(reused, 'answer')} reused" if reused else ""), "bold")],
        *decision_sections(verdict, metrics, style),
        _unruled_metrics(verdict, metrics),
        _weakest_slices(verdict, metrics),
        _standings(verdict),
        titled("Errors", [[f"{sentences.error_group(g)}, as in {', '.join(g.examples)}"] for g in run.errors[:5]]),
        _token_usage(run),
        [inert(f"Leakage: {sentences.leakage(verdict.leakage)}")] if verdict.leakage.status == "clean" else [],
        conclusion(verdict, style),
    ]
    if not sentences.voiding_reasons(verdict) and any(
        d.state != "PASS" and (d.failures or d.cases.missing) for d in verdict.decisions
    ):
        sections[-1].append(style(f"See the cases with `oloproof inspect {stored.id[:12]} --failures`.", "dim"))
    return joined(sections)


def joined(sections: list[list[str]]) -> str:
    return "\n\n".join("\n".join(section) for section in sections if section)


def titled(title: str, rows: list[list[str]]) -> list[str]:
    return [title, *columns(rows)] if rows else []


def decision_sections(verdict: Verdict, metrics: Mapping[str, Metric], style: Style) -> list[list[str]]:
    # What voids every rule is said once, in the conclusion.
    explained = not sentences.voiding_reasons(verdict)
    return [
        decision_lines(
            d, metrics.get(d.metric) or Metric(name=d.metric, evaluator=""), verdict.confidence_level, style, explained
        )
        for d in verdict.decisions
    ]


def decision_lines(decision: Decision, metric: Metric, confidence: float, style: Style, explained: bool) -> list[str]:
    state = style.state(sentences.STATES[decision.state].ljust(len(_INDENT)))
    notes = [sentences.tally(decision, metric)]
    if explained and decision.state != "PASS":
        notes += filter(None, (sentences.why(decision.reasons), sentences.what_would_settle(decision)))
    finding = inert(sentences.finding(decision, metric, confidence))
    return [f"{state}{style(decision.rule_id, 'bold')}: {finding}", *(_INDENT + inert(note) for note in notes)]


def conclusion(verdict: Verdict, style: Style) -> list[str]:
    action = style.state(verdict.release_action) + (f" (exit {verdict.exit_code})" if verdict.exit_code else "")
    advice = sentences.next_steps(sentences.voiding_reasons(verdict))
    return [f"{action}: {sentences.headline(verdict)}", *map(inert, verdict.details), *([advice] if advice else [])]


def _unruled_metrics(verdict: Verdict, metrics: Mapping[str, Metric]) -> list[str]:
    ruled = {decision.metric for decision in verdict.decisions if not decision.scope}
    rows = [
        [m.metric, sentences.number(m.estimate, metric), sentences.interval(m, metric), sentences.case_counts(m.cases)]
        for m in verdict.metrics
        if m.metric not in ruled and (metric := metrics.get(m.metric))
    ]
    return titled("Other metrics", rows)


def _weakest_slices(verdict: Verdict, metrics: Mapping[str, Metric]) -> list[str]:
    def goodness(name: str, estimate: float) -> float:
        share = (estimate - metrics[name].low) / (metrics[name].high - metrics[name].low)
        return 1 - share if metrics[name].lower_is_better else share

    measured = [m for m in verdict.slices if m.estimate is not None and m.metric in metrics]
    weakest = sorted(measured, key=lambda m: goodness(m.metric, m.estimate or 0))[:_MOST_SLICES]
    rows = [
        [
            sentences.subject(m),
            sentences.number(m.estimate, metrics[m.metric]),
            sentences.interval(m, metrics[m.metric]),
            counted(m.cases.observed, "case"),
        ]
        for m in weakest
    ]
    return titled("Weakest slices", rows)


def _standings(verdict: Verdict) -> list[str]:
    """Metrics that stand alike share a sentence."""
    metrics: dict[str, list[str]] = {}
    for trust in verdict.standings:
        metrics.setdefault(sentences.standing(trust), []).append(trust.metric)
    return [line for text, names in metrics.items() for line in (inert(text), inert(f"  {', '.join(names)}"))]


def _token_usage(run: Run) -> list[str]:
    rows = [[step, sentences.usage(usage)] for step, usage in run.usage.items() if usage.prompt_tokens]
    return titled("Usage", rows)
