"""This module shows drift checks: one check with its diffs, and their list."""

from collections.abc import Sequence

from oloproof_reports import sentences
from oloproof_reports.drift import sentences as drift_sentences
from oloproof_reports.sentences import when
from oloproof_reports.view import blocks as view
from oloproof_reports.view.content import content_note, may_show
from oloproof_reports.view.pieces import clip, code, described, explained, muted, prose, section, short
from oloproof_reports.view.records import GRADE_TONES, path_of, record_table
from oloproof_reports.view.tables import table, weight
from oloproof_reports.view.word_diff import marked_sides
from oloproof_schema.canonical import decode
from oloproof_schema.drift.record import DRIFT_HEADLINES, OUTCOMES, DriftCheck, Outcome, ProbeResult, ProbeTexts
from oloproof_schema.errors import counted
from oloproof_schema.reasons import REASONS, exit_code_of, grade_of
from oloproof_schema.record import Evidence, Stored

_TONES: dict[Outcome, view.Tone] = {outcome: GRADE_TONES[grade_of(exit_code_of([outcome]), ())] for outcome in OUTCOMES}
_LONGEST_ANSWER = 4_000
_ANSWERS_BYTES = 500_000


def drift_badge(outcome: Outcome) -> view.Badge:
    return view.Badge(_TONES[outcome], outcome.replace("_", " ").upper())


def drift_subtitle(check: DriftCheck) -> list[view.Inline]:
    return [*([clip(check.model)] if check.model else []), counted(len(check.probes), "probe"), when(check.created_at)]


def drift_banner(stored: Stored[DriftCheck]) -> view.Banner:
    check = stored.record
    alike = [probe for probe in drift_sentences.most_moved(check) if probe.outcome == check.outcome != "stable"]
    recap: list[view.Inline] = [
        (view.Span("strong", clip(probe.id)), ": ", _finding(probe, check)) for probe in alike[:3]
    ]
    recap += [f"And {counted(len(alike) - 3, 'more probe')}."] if len(alike) > 3 else []
    reasons = list(map(prose, drift_sentences.notes(check)))
    steps = [] if check.outcome == "stable" else [prose(drift_sentences.advice(check)), *explained([check.outcome])]
    tone, title, lead = _TONES[check.outcome], DRIFT_HEADLINES[check.outcome], REASONS[check.outcome]
    return view.Banner(tone, title, lead, reasons, steps, check.outcome, check.exit_code, recap)


def _problems(probe: ProbeResult) -> list[str]:
    return list(dict.fromkeys([*probe.violations, *probe.errors]))[:5]


def _finding(probe: ProbeResult, check: DriftCheck) -> view.Inline:
    if problems := _problems(probe):
        return prose("; ".join(problems).rstrip(".") + ".")
    if probe.outcome == "changed" and probe.logprobs in ("moved", "gone"):
        return "its logprobs moved." if probe.logprobs == "moved" else "its logprobs are gone."
    if probe.similarity is None:
        return "nothing to compare with."
    return f"similarity {drift_sentences.similarity(probe.similarity)}, against a floor of {check.similarity_floor:g}."


def probe_blocks(check: DriftCheck) -> list[view.Block]:
    rows: list[tuple[view.Inline, ...]] = [
        (
            code(probe.id),
            drift_badge(probe.outcome),
            "" if probe.similarity is None else drift_sentences.similarity(probe.similarity),
            "" if probe.movement is None else f"{probe.movement + 0:.1f}",
            view.Lines((*map(prose, _problems(probe)), *map(muted, drift_sentences.probe_labels(probe)))),
        )
        for probe in drift_sentences.most_moved(check)
    ]
    numbers = [view.Column("Similarity", "number"), view.Column("Movement", "number")]
    key = (
        f"{drift_sentences.p_value(check)} Similarity is by {check.similarity_method}, with a floor of "
        f"{check.similarity_floor:g}. Movement is in standard deviations of the probe's own noise."
    )
    columns = [view.Column("Probe", "name"), view.Column("Outcome", "short"), *numbers, view.Column("Notes")]
    return [*table("Probes", columns, rows), view.Paragraph(key, muted=True)]


def check_page(evidence: Evidence, stored: Stored[DriftCheck], content: bool, newest: bool) -> view.Page:
    """An earlier check shows the answers only of probes that were not stable."""
    check = stored.record
    shown = may_show(evidence, check, content)
    probes = [probe for probe in drift_sentences.most_moved(check) if newest or probe.outcome != "stable"]
    answers = _answers(evidence, check, probes) if shown else content_note(content, shown, "Prompts, answers and diffs")
    if shown and len(probes) < len(check.probes):
        answers.append(view.Paragraph("The answers of stable probes are shown for the newest check only.", muted=True))
    facts: list[tuple[str, view.Inline]] = [
        ("Model", code(check.model) if check.model else "Not named"),
        ("Baseline's model", code(check.baseline_model) if check.baseline_model else "Not named"),
        ("Usage", sentences.usage(check.usage)),
        ("Check", view.Span("digest", stored.id)),
        ("Plan", view.Span("digest", check.plan_digest)),
    ]
    blocks = [
        drift_banner(stored),
        *described(check.description),
        *section("Probes", probe_blocks(check)),
        *section("Answers", answers),
        *section("Provenance", [view.Facts(facts)]),
    ]
    return view.Page(path_of(stored), f"Drift check {short(stored.id)}", drift_subtitle(check), blocks)


def _answers(evidence: Evidence, check: DriftCheck, probes: Sequence[ProbeResult]) -> list[view.Block]:
    texts = decode(evidence.read(check.texts))
    blocks: list[view.Block] = []
    used = 0
    for done, probe in enumerate(probes):
        if used > _ANSWERS_BYTES:
            return [*blocks, view.Paragraph(f"These are the first {done:,} of {len(probes):,} probes.", muted=True)]
        own = [
            view.Heading(clip(probe.id), 3, drift_badge(probe.outcome)),
            *described(probe.description),
            *_probe_texts(ProbeTexts.model_validate(texts[probe.id])),
        ]
        blocks += own
        used += sum(map(weight, own))
    return blocks


def _compared(labels: tuple[str, str], before: str, after: str) -> view.Pair:
    sides = marked_sides(before, after, _LONGEST_ANSWER)
    return view.Pair("", [(label, [view.Quote(side)]) for label, side in zip(labels, sides, strict=True)])


def _probe_texts(texts: ProbeTexts) -> list[view.Block]:
    blocks: list[view.Block] = [view.Paragraph(view.Quote((muted("Prompt: "), clip(texts.prompt, 1000))))]
    if texts.baseline_prompt not in (None, texts.prompt):
        blocks = [
            view.Pairs([_compared(("Baseline's prompt", "Prompt now"), texts.baseline_prompt or "", texts.prompt)])
        ]
    if texts.closest_pair:
        blocks.append(view.Pairs([_compared(("Baseline", "Now"), *texts.closest_pair)]))
    elif texts.fresh:
        blocks.append(view.Pairs([view.Pair("", [("Now", [view.Quote(clip(texts.fresh[0], _LONGEST_ANSWER))])])]))
    problems = [view.Quote(clip(text, 600)) for text in [*texts.violations[:5], *list(dict.fromkeys(texts.errors))[:3]]]
    return [*blocks, *([view.Bullets(problems)] if problems else [])]


def check_table(checks: Sequence[Stored[DriftCheck]]) -> view.Table:
    def cells(check: DriftCheck) -> tuple[view.Inline, ...]:
        p_value = "" if check.p_value is None else f"{check.p_value:.2g}"
        unstable = sum(probe.outcome != "stable" for probe in check.probes)
        return clip(check.model or ""), f"{unstable:,} of {len(check.probes):,}", p_value

    columns = [view.Column("Model", "name"), view.Column("Probes not stable", "number"), view.Column("p", "number")]
    return record_table("Drift checks", columns, [(s, drift_badge(s.record.outcome), cells(s.record)) for s in checks])
