"""This module describes a drift check, the recording of a baseline, and the list of past checks."""

from collections.abc import Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from oloproof_reports import sentences
from oloproof_reports.drift import sentences as drift_sentences
from oloproof_reports.drift.page import drift_badge, drift_banner, drift_subtitle, probe_blocks
from oloproof_reports.render.plain_text import columns, inert
from oloproof_reports.view.blocks import (
    Banner,
    Block,
    Bullets,
    Column,
    Fold,
    Heading,
    Inline,
    Paragraph,
    Summary,
    Test,
)
from oloproof_reports.view.pieces import clip, folded, short
from oloproof_reports.view.records import stamp_of
from oloproof_reports.view.tables import table
from oloproof_reports.view.word_diff import abridged, word_diff
from oloproof_schema.drift.record import (
    ALARMS,
    DriftCheck,
    DriftResult,
    EndpointResults,
    ProbeResult,
    ProbeTexts,
    Recording,
)
from oloproof_schema.errors import counted, listed
from oloproof_schema.record import Stored

_MOST_DETAILS = 3
_CONTEXT_CHARACTERS = 60
_LONGEST_QUOTE = 400
_LONGEST_DIFF = 1500


def drift_summary(result: DriftResult) -> Summary:
    check, texts = result.stored.record, result.texts
    alarming = [p for p in drift_sentences.most_moved(check) if p.outcome in ALARMS or p.prompt_changed]
    details = islice(filter(None, (_detail(probe, texts[probe.id]) for probe in alarming)), _MOST_DETAILS)
    usage = [f"Probes: {sentences.usage(check.usage)}"]
    if check.median_seconds is not None:
        usage.append(f"Latency: {check.median_seconds:.2f} s median, {check.slowest_seconds:.2f} s at most")
    if check.embedding_usage:
        usage.append(f"Embeddings: {sentences.usage(check.embedding_usage)}")
    return Summary(
        f"Drift check {short(result.stored.id)} of {clip(check.project)}",
        drift_subtitle(check),
        drift_banner(result.stored),
        [*probe_blocks(check), Fold("Usage", [Bullets(usage)])],
        private=[
            *details,
            *folded(
                "Errors" if any(p.withheld for p in check.probes) else "Errors, which are not drift",
                _errors(check, texts),
            ),
        ],
        suite=f"{check.project}.drift",
        tests=list(map(_probe_test, check.probes)),
        record=stamp_of(result.stored),
    )


def _probe_test(probe: ProbeResult) -> Test:
    similarity = "" if probe.similarity is None else f", with a similarity of {probe.similarity:.2f}"
    lines = [f"The probe is {probe.outcome}{similarity}.", *probe.violations, *probe.errors]
    if probe.outcome == "stable":
        return Test(probe.id, probe.outcome, "passed", lines)
    return Test(probe.id, probe.outcome, "error" if probe.outcome == "unreachable" else "unpassed", lines)


def _detail(probe: ProbeResult, texts: ProbeTexts) -> Fold | None:
    lines: list[Inline] = [f"broke   {words}" for words in texts.violations if words not in probe.violations]
    if probe.prompt_changed and texts.baseline_prompt:
        lines.append(("prompt  ", _diff(texts.baseline_prompt, texts.prompt)))
    if texts.closest_pair and len(set(texts.closest_pair)) == 2:
        lines.append(("answer  ", _diff(*texts.closest_pair)))
    elif texts.breaking:
        lines.append(f"answer  {clip(texts.breaking[0], _LONGEST_QUOTE)}")
    return Fold(f"{probe.id}: [-baseline-] {{+now+}}", [Bullets(lines)]) if lines else None


def _diff(before: str, after: str) -> Inline:
    return abridged(word_diff(before, after), _LONGEST_DIFF, _CONTEXT_CHARACTERS)


def _errors(check: DriftCheck, texts: Mapping[str, ProbeTexts]) -> list[Block]:
    causes: dict[str, tuple[str, list[str]]] = {}
    for probe in check.probes:
        for cause, message in zip(probe.errors, texts[probe.id].errors, strict=True):
            causes.setdefault(cause, (message, []))[1].append(probe.id)
    lines = [f"{listed(probes, 3)}: {clip(message, _LONGEST_QUOTE)}" for message, probes in causes.values()]
    return [Bullets(lines)] if lines else []


def recording_summary(recording: Recording) -> Summary:
    path, recorded, refused = recording.baseline_path, recording.recorded, recording.refused
    source = clip(f" from {', '.join(recording.models)}") if recording.models else ""
    answers = f"{counted(sum(recorded.values()), 'answer')} to {counted(len(recorded), 'probe')}"
    done = [f"Recorded {answers}{source} in {path}."] if recorded else []
    done += [f"Dropped {listed(recording.pruned)} from {path}."] if recording.pruned else []
    ending = "Review the file, and commit it." if done else f"Nothing in {path} changed."
    banner = Banner("good", "Done", ending)
    if refused:
        remedy = "Mend the prompt or the constraint" if any(each.violations for each in refused) else "Retry"
        again = f"{remedy}, with `oloproof drift baseline{f' --probe {refused[0].id}' if recorded else ''}`."
        lead = f"{counted(len(refused), 'probe')}. Any earlier answers are kept."
        banner = Banner("bad", "NOT RECORDED", lead, [ending], [again], exit_code=recording.exit_code)
    rows: list[tuple[Inline, ...]] = [
        (each.id, "; ".join([*each.violations, *each.errors]), clip(each.examples[0], _LONGEST_QUOTE))
        for each in refused
    ]
    refusals = table("Not recorded", [Column("Probe"), Column("Cause"), Column("Example")], rows, most=30)
    usage = [sentences.usage(recording.usage)] if recording.usage.calls else []
    return Summary("Drift baseline", usage, banner, list(map(Paragraph, done)), folded("Not recorded", refusals))


def endpoints_summary(results: EndpointResults) -> Summary:
    """One table of outcomes, and then each endpoint's own summary. The worst endpoint gives the verdict."""
    parts = {
        name: drift_summary(result) if isinstance(result, DriftResult) else recording_summary(result)
        for name, result in results.by_name.items()
    }
    worst = next((name for name, result in results.by_name.items() if results.outcome in result.reasons), min(parts))
    rows: list[tuple[Inline, ...]] = [
        (
            name,
            drift_badge(result.stored.record.outcome),
            clip(result.stored.record.model or ""),
            short(result.stored.id),
        )
        for name, result in results.by_name.items()
        if isinstance(result, DriftResult)
    ]
    blocks = (
        table("Endpoints", [Column(title) for title in ("Endpoint", "Outcome", "Model", "Check")], rows) if rows else []
    )
    private: list[Block] = []
    for name, part in parts.items():
        notes = [Bullets(part.banner.reasons)] if name != worst and part.banner.reasons else []
        blocks += [Heading(name), *notes, *part.blocks]
        private += [Heading(name), *part.private] if part.private else []
    return replace(
        parts[worst],
        subtitle=[counted(len(parts), "endpoint")],
        banner=replace(parts[worst].banner, title=f"{parts[worst].banner.title}: {worst}")
        if results.exit_code
        else parts[worst].banner,
        blocks=blocks,
        private=private,
        tests=[replace(test, name=f"{name}/{test.name}") for name, part in parts.items() for test in part.tests],
    )


def history_text(checks: Sequence[Stored[DriftCheck]]) -> str:
    if not checks:
        return "No drift check is stored yet. Run `oloproof drift check`."
    rows = [
        [
            stored.id[:12],
            sentences.when(check.created_at),
            " ".join([check.project, *check.spec.split("#")[1:]]),
            check.outcome,
            "" if check.p_value is None else f"{check.p_value:.2g}",
            inert(check.model or "", 60),
            listed((probe.id for probe in drift_sentences.most_moved(check) if probe.outcome != "stable"), 3),
        ]
        for stored in checks
        for check in [stored.record]
    ]
    return "\n".join(columns([["check", "when", "project", "outcome", "p", "model", "probes"], *rows], indent=""))
