"""Can we ship? The newest evidence of every kind, weighed together, and then its history."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from oloproof_reports import sentences
from oloproof_reports.sentences import when
from oloproof_reports.view.blocks import Badge, Banner, Block, Check, Checks, Inline, Lines, Link, Paragraph, Span, Tone
from oloproof_reports.view.catalogue import Catalogue, Project, RunEntry
from oloproof_reports.view.comparison import comparison_banner
from oloproof_reports.view.drift import drift_badge, drift_banner, timeline_blocks
from oloproof_reports.view.history import run_table, trend_blocks
from oloproof_reports.view.leakage import check_status, leakage_banner
from oloproof_reports.view.run import run_banner
from oloproof_reports.view.seeds import recipe_banner
from oloproof_reports.view.verdict import rule_blocks
from oloproof_reports.view.words import (
    clip,
    described,
    leakage_badge,
    link_to,
    metric_named,
    muted,
    path_of,
    prose,
    section,
    short,
    state_badge,
    verdict_badge,
)
from oloproof_schema.evidence.record import Record, Stored
from oloproof_schema.evidence.verdict import Decision, LeakageStatus, Verdict
from oloproof_schema.plans.run import Metric
from oloproof_schema.wording import counted

_WORST_FIRST: tuple[Tone, ...] = ("bad", "review", "unsure", "good", "neutral")
_ANSWERS: dict[Tone, str] = {
    "bad": "Do not ship",
    "review": "Review before shipping",
    "unsure": "Not enough evidence to ship",
    "good": "Ready to ship",
}
_RECENT_RUNS = 8
_MOST_RECIPES = 10


@dataclass
class Signal:
    """The newest evidence of one kind."""

    check: Check
    banner: Banner
    date: str = ""


def _signal(name: str, badge: Badge, banner: Banner, stored: Stored[Record], text: str = "") -> Signal:
    return Signal(Check(name, badge, text or banner.lead, path_of(stored)), banner, stored.record.created_at[:10])


def _in_brief(decision: Decision, metric: Metric, where: str = "") -> str:
    """Nothing, unless the numbers are what decided."""
    if decision.state not in ("PASS", "FAIL") or decision.max_failures is not None:
        return ""
    difference = sentences.is_comparison(decision)
    value = f"{'changed by' if difference else 'is'} {sentences.number(decision.estimate, metric, difference)}"
    return f"{clip(sentences.subject(decision))} {value}{where}, and needs {sentences.requirement(decision, metric)}."


def _gist(verdict: Verdict, metrics: Sequence[Metric]) -> str:
    """Of a verdict with one rule, which a count of rules would say little about."""
    if len(verdict.decisions) != 1:
        return ""
    return _in_brief(verdict.decisions[0], metric_named(verdict.decisions[0].metric, metrics))


def _leakage_signal(own: LeakageStatus, later: LeakageStatus | None) -> Signal:
    leakage = own if own.status == "leaked" else later or own
    banner = leakage_banner(leakage)
    path = f"leakage/{short(leakage.checks[0])}/index" if leakage.checks else None
    return Signal(Check("Leakage", leakage_badge(leakage), banner.lead, path), banner)


def _gate_signals(entry: RunEntry, catalogue: Catalogue) -> list[Signal]:
    gist = _gist(entry.verdict, entry.run.metrics)
    signals = [_signal("Release gate", verdict_badge(entry.verdict), run_banner(entry), entry.stored, gist)]
    if catalogue.interrupted_at > entry.run.created_at:
        lead = sentences.why(["run_not_finished"])
        banner = Banner("unsure", "", lead, steps=[prose("Finish it with `oloproof run --resume`.")])
        signals.append(Signal(Check("Newest run", Badge("unsure", "UNFINISHED"), lead, None), banner))
    # The gate's banner already weighs this suite's leakage.
    leakage = _leakage_signal(entry.verdict.leakage, entry.later_leakage)
    signals.append(Signal(leakage.check, replace(leakage.banner, tone="neutral")))
    if catalogue.leakage and (newest := catalogue.leakage[-1]).record.created_at > entry.decided_at:
        status = check_status(newest)
        if status.leaked and all(e.run.fingerprints.suite != newest.record.suite for e in catalogue.runs.values()):
            signals.append(_signal("Leakage, another suite", leakage_badge(status), leakage_banner(status), newest))
    for stored in entry.comparisons[-1:]:
        banner, badge = comparison_banner(stored), verdict_badge(stored.record.verdict)
        if stored.record.verdict.reasons == ["no_comparison_rule"]:
            banner, badge = replace(banner, tone="neutral"), Badge("neutral", "NO RULE")
        gist = _gist(stored.record.verdict, [change.metric for change in stored.record.changes])
        signals.append(_signal("Comparison", badge, banner, stored, gist))
    return signals


def signals_of(project: Project, catalogue: Catalogue) -> list[Signal]:
    signals = _gate_signals(project.runs[-1], catalogue) if project.runs else []
    # Of the recipes tried before the newest run, only the last still speaks.
    since = project.runs[-1].run.created_at if project.runs else ""
    newest = {s.record.recipe: s for s in project.recipes if s.record.created_at > since or s is project.recipes[-1]}
    for stored in sorted(newest.values(), key=lambda stored: stored.record.decision.state == "PASS")[:_MOST_RECIPES]:
        recipe = stored.record
        name = f"Seeds of {clip(recipe.recipe)}" if len(newest) > 1 else "Seeds"
        gist = _in_brief(recipe.decision, recipe.metric, f" over {counted(len(recipe.checkpoints), 'seed')}")
        signals.append(_signal(name, state_badge(recipe.decision.state), recipe_banner(stored), stored, gist))
    for stored in [] if project.runs else project.recipes[-1:]:
        recipe = stored.record
        signals.append(_leakage_signal(recipe.leakage, catalogue.leakage_since(recipe.suite, recipe.created_at)))
    for check in project.drift[-1:]:
        signals.append(_signal("Drift", drift_badge(check.record.outcome), drift_banner(check), check))
    return signals


def worst(tones: Sequence[Tone]) -> Tone:
    return min(tones, key=_WORST_FIRST.index, default="neutral")


def answer(project: Project, signals: Sequence[Signal]) -> Banner:
    """The first signal's banner, with whatever the others hold against it."""
    first, against = signals[0].banner, [s for s in signals[1:] if s.banner.tone not in ("good", "neutral")]
    tone = worst([signal.banner.tone for signal in signals])
    reasons = [*first.reasons, *((Span("strong", s.check.name), ": ", s.banner.lead) for s in against)]
    steps = [*first.steps, *(step for signal in against for step in signal.banner.steps[:1])]
    if not project.runs:
        title = against[0].banner.title if first.tone == "good" and against else first.title
        return Banner(tone, title, first.lead, reasons, steps)
    title, lead, verdict = _ANSWERS[tone], first.lead, project.runs[-1].verdict
    if not verdict.exit_code and (against or first.tone == "bad"):
        lead = "The newest run clears the gate, but other evidence stands against it."
    elif verdict.release_action == "WARN":
        title = "Can ship, with warnings"
    elif tone == "good":
        lead = "The newest run passes every rule, and no other evidence stands against it."
    return Banner(tone, title, lead, reasons, steps)


def project_subtitle(project: Project) -> list[Inline]:
    if not project.runs:
        newest = max(stored.record.created_at for stored in [*project.recipes, *project.drift])
        return [f"Last checked {when(newest)}"]
    latest = project.runs[-1]
    return [("As of run ", link_to(latest.stored)), latest.system, when(latest.run.created_at)]


def project_blocks(project: Project, signals: Sequence[Signal]) -> list[Block]:
    # Dates matter only when the evidence is of different days.
    dated = len({signal.date for signal in signals} - {""}) > 1
    checks = [
        replace(s.check, text=(s.check.text, " ", muted(f"({s.date})"))) if dated and s.date else s.check
        for s in signals
    ]
    blocks: list[Block] = [answer(project, signals), Checks(checks)]
    if project.runs:
        latest, recent = project.runs[-1], project.runs[-_RECENT_RUNS:]
        every = [Paragraph(Link("All runs", "runs/index"))] if len(recent) < len(project.runs) else []
        blocks += [
            *described(latest.run.description),
            *section("Rules", rule_blocks(latest.verdict, latest.run.metrics)),
            *section("Metrics over time", trend_blocks(project.runs)),
            *section("Recent runs", [run_table(recent), *every]),
        ]
    elif project.drift:
        blocks += [*described(project.drift[-1].record.description), *section("Probes", timeline_blocks(project.drift))]
    return blocks


def joint_answer(answers: Sequence[tuple[str, Banner]]) -> Banner:
    """For a store of several projects, from each one's name and answer."""
    troubled = sorted((pair for pair in answers if pair[1].tone != "good"), key=lambda p: _WORST_FIRST.index(p[1].tone))
    lead = "Each project is judged by its own newest evidence."
    if not troubled:
        return Banner("good", "Every project is in order", lead)
    named = [(muted(clip(name)), banner) for name, banner in troubled[:4]]
    return Banner(
        troubled[0][1].tone,
        f"{len(troubled)} of {len(answers)} projects need{'s' * (len(troubled) == 1)} attention",
        lead,
        [Lines((name, (*banner.reasons, banner.lead)[0])) for name, banner in named],
        [Lines((name, step)) for name, banner in named for step in banner.steps[:1]],
    )


def project_checks(answers: Sequence[tuple[str, str, Banner]]) -> Checks:
    """From each project's name, path and answer."""
    ordered = sorted(answers, key=lambda answered: _WORST_FIRST.index(answered[2].tone))
    return Checks([Check(clip(name), Badge(b.tone, b.title), b.lead, path) for name, path, b in ordered])
