"""This module shows the standing: each project's answer, the evidence for and against it, and its history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from msgspec.structs import replace

from oloproof_reports import sentences
from oloproof_reports.comparison.page import comparison_banner
from oloproof_reports.drift.page import drift_badge, drift_banner
from oloproof_reports.drift.timeline import MOST_TIMELINES, timeline_blocks
from oloproof_reports.leakage.summary import check_banner, leakage_link
from oloproof_reports.recipes.page import recipe_banner
from oloproof_reports.release.verdict import rule_blocks
from oloproof_reports.runs.history import run_table, trend_blocks
from oloproof_reports.runs.page import entry_banner
from oloproof_reports.sentences import when
from oloproof_reports.view.blocks import Badge, Banner, Block, Check, Checks, Inline, Link, Paragraph, Span, Summary
from oloproof_reports.view.pieces import clip, described, explained, metric_named, muted, prose, section, short
from oloproof_reports.view.records import GRADE_TONES, leakage_badge, link_to, path_of, state_badge, verdict_badge
from oloproof_reports.view.selections import Selections
from oloproof_schema.canonical import digest_bytes
from oloproof_schema.comparison.record import Comparison
from oloproof_schema.drift.record import DriftCheck
from oloproof_schema.errors import counted
from oloproof_schema.leakage.record import LeakageCheck
from oloproof_schema.reasons import GRADES
from oloproof_schema.recipes.record import Recipe
from oloproof_schema.record import Stored
from oloproof_schema.release.verdict import Decision
from oloproof_schema.runs.record import Run
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.standing.result import Finding, ProjectStanding, Source, Standing

_RECENT_RUNS = 8
_MOST_CHECKS = 40
_ORDER = get_args(Source)


@dataclass
class _Shown:
    """A finding, with the banner of its own page."""

    finding: Finding
    check: Check
    banner: Banner


def _in_brief(decisions: Sequence[Decision], metrics: Sequence[Metric], where: str = "") -> str:
    """Of one rule, which a count of rules would say little about. Nothing, unless its numbers are what decided."""
    if (
        len(decisions) != 1
        or (decision := decisions[0]).state not in ("PASS", "FAIL")
        or decision.kind == "observed_count"
    ):
        return ""
    metric, difference = metric_named(decision.metric, metrics), decision.compares
    value = f"{'changed by' if difference else 'is'} {sentences.number(decision.estimate, metric, difference)}"
    return f"{clip(sentences.subject(decision))} {value}{where}, and needs {sentences.requirement(decision, metric)}."


def _shown(finding: Finding, project: ProjectStanding) -> _Shown:
    stored, gist, several = finding.stored, "", False
    match stored and stored.record:
        case Run():
            entry = project.runs[finding.spec][-1]
            name, badge, banner = "Release gate", verdict_badge(entry.verdict), entry_banner(entry)
            gist, several = _in_brief(entry.verdict.decisions, entry.run.metrics), len(project.runs) > 1
            name += f" under {clip(entry.verdict.policy_file)}" * (
                entry.verdict.policy_file not in ("", "release.yaml")
            )
        case Comparison() as record if stored:
            name, badge = "Comparison", verdict_badge(record.verdict)
            banner = comparison_banner(Stored(stored.id, record))
            gist = _in_brief(record.verdict.decisions, [change.metric for change in record.changes])
        case Recipe() as record if stored:
            name = "Seeds" + f" of {clip(record.recipe)}" * (sum(f.check == "recipe" for f in project.findings) > 1)
            badge, banner = state_badge(record.decision.state), recipe_banner(Stored(stored.id, record))
            gist = _in_brief([record.decision], [record.metric], f" over {counted(len(record.checkpoints), 'seed')}")
        case DriftCheck() as record if stored:
            name, badge, banner = "Drift", drift_badge(record.outcome), drift_banner(Stored(stored.id, record))
            several = len(project.drift) > 1
            if record.outcome != "stable" and not finding.reasons:
                badge, banner = Badge("good", "NEW BASELINE"), Banner("good", "", "It was recorded after this check.")
        case LeakageCheck() as record:
            name, badge, banner = "Leakage", leakage_badge(record.status), check_banner(record)
        case _:
            name, badge = "Newest run", Badge("unsure", "NONE" if "no_run" in finding.reasons else "UNFINISHED")
            advice = sentences.next_steps(finding.reasons) or "Finish it with `oloproof run --resume`."
            banner = Banner(
                "unsure", "", sentences.why(finding.reasons), steps=[prose(advice), *explained(finding.reasons)]
            )
    name += f" ({clip(finding.spec)})" * several
    return _Shown(finding, Check(name, badge, gist or banner.lead, path_of(stored) if stored else None), banner)


def project_banner(project: ProjectStanding) -> Banner:
    """The worst finding's banner, with whatever the others hold against shipping."""
    worst, *rest = (_shown(finding, project) for finding in project.findings[:_MOST_CHECKS])
    against, lead = [each for each in rest if each.finding.reasons], worst.banner.lead
    if project.runs and project.grade == "clear":
        lead = "The newest run passes every rule, and no other evidence stands against it."
    elif len(project.findings) > 1 and worst.finding.reasons:
        lead = (Span("strong", worst.check.name), ": ", lead)
    return Banner(
        GRADE_TONES[project.grade],
        project.answer,
        lead,
        [*worst.banner.grounds, *((Span("strong", each.check.name), ": ", each.banner.lead) for each in against)],
        [*worst.banner.steps, *(step for each in against for step in each.banner.steps[:1])],
        exit_code=project.exit_code,
    )


def drift_banner_of(project: ProjectStanding) -> Banner:
    """Of its worst drift finding, which need not be the last check."""
    finding = next(finding for finding in project.findings if finding.check == "drift")
    return replace(_shown(finding, project).banner, title=finding.headline)


def _checks(project: ProjectStanding) -> Checks:
    """In the same order whatever they found. Dates matter only when the evidence is of different days."""
    findings = sorted(project.findings[:_MOST_CHECKS], key=lambda finding: _ORDER.index(finding.check))
    dates = [finding.stored.record.created_at[:10] if finding.stored else "" for finding in findings]
    checks = []
    for finding, date in zip(findings, dates, strict=True):
        check = _shown(finding, project).check
        is_dated = date and len(set(dates) - {""}) > 1
        checks.append(replace(check, text=(check.text, " ", muted(f"({date})"))) if is_dated else check)
        if finding.check == "gate":
            leakage = project.runs[finding.spec][-1].verdict.leakage
            path = leakage_link(leakage.checks[0]).path if leakage.checks else None
            checks.append(Check("Leakage", leakage_badge(leakage), clip(sentences.leakage(leakage), 500), path))
    return Checks(checks)


def project_subtitle(project: ProjectStanding) -> list[Inline]:
    if newest := max((history[-1] for history in project.runs.values()), key=lambda e: e.run.created_at, default=None):
        return [("As of run ", link_to(newest.stored)), newest.run.system.label, when(newest.run.created_at)]
    times = [finding.stored.record.created_at for finding in project.findings if finding.stored]
    return [f"Last checked {when(max(times))}"] if times else []


def project_blocks(project: ProjectStanding, lists: Mapping[str, Selections]) -> list[Block]:
    """`lists` has the cases of each newest run, by its id."""
    blocks: list[Block] = [project_banner(project), _checks(project)]
    for spec, history in project.runs.items():
        latest, recent, of = history[-1], history[-_RECENT_RUNS:], f" ({clip(spec)})" * (len(project.runs) > 1)
        every = [Paragraph(Link("All runs", "runs/index"))] if len(recent) < len(history) else []
        blocks += [
            *described(latest.run.description),
            *section(f"Rules{of}", rule_blocks(latest.verdict, latest.run.metrics, lists[latest.stored.id])),
            *section(f"Metrics over time{of}", trend_blocks(history)),
            *section(f"Recent runs{of}", [run_table(recent), *every]),
        ]
    for spec, checks in () if project.runs else project.drift.items():
        timelines = timeline_blocks(checks, max(MOST_TIMELINES // len(project.drift), 1))
        of = f" ({clip(spec)})" * (len(project.drift) > 1)
        blocks += [*described(checks[-1].record.description), *section(f"Probes{of}", timelines)]
    return blocks


def project_folder(project: ProjectStanding, standing: Standing) -> str:
    """A project's name may be any text, so its folder is named by a digest."""
    return "" if len(standing.projects) == 1 else f"projects/{short(digest_bytes(project.name.encode()))}/"


def standing_summary(standing: Standing) -> Summary:
    if len(standing.projects) == 1:
        (project,) = standing.projects
        title = f"Oloproof status of {clip(project.name)}" if project.name else "Oloproof status"
        return Summary(title, project_subtitle(project), project_banner(project), [_checks(project)])
    projects = sorted(standing.projects, key=lambda project: GRADES.index(project.grade))
    named = [(clip(p.name), f"{project_folder(p, standing)}index", project_banner(p)) for p in projects]
    troubled = [(muted(name), banner) for name, _, banner in named[:4] if banner.tone != "good"]
    banner = Banner(
        GRADE_TONES[standing.grade],
        standing.answer,
        "Each project is judged by its own evidence.",
        [(name, ": ", (*banner.reasons, banner.lead)[0]) for name, banner in troubled],
        [(name, ": ", step) for name, banner in troubled for step in banner.steps[:1]],
        exit_code=standing.exit_code,
    )
    checks = Checks([Check(name, Badge(each.tone, each.title), each.lead, path) for name, path, each in named])
    return Summary("Oloproof status", [], banner, [checks])
