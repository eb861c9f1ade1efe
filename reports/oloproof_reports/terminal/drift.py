"""Drift checks and baselines, as `drift` prints them."""

from collections.abc import Mapping, Sequence

from oloproof_reports import drift_sentences, sentences
from oloproof_reports.terminal.text import Style, columns, inert
from oloproof_reports.terminal.verdict import joined, titled
from oloproof_reports.word_diff import word_diff
from oloproof_schema.errors import Exit, listed
from oloproof_schema.evidence.drift import DriftCheck, ProbeResult, ProbeTexts, Recording
from oloproof_schema.evidence.record import Stored
from oloproof_schema.wording import counted

_MOST_ROWS = 30
_MOST_DETAILS = 3
_CONTEXT_CHARACTERS = 60
_LONGEST_QUOTE = 400
_LONGEST_DIFF = 1500
_COLOURS = {"stable": "green", "broken": "red", "drifted": "red"}


def check_text(stored: Stored[DriftCheck], texts: Mapping[str, ProbeTexts], style: Style) -> str:
    check = stored.record
    probes = drift_sentences.most_moved(check)
    title = f"Drift check {stored.id[:12]}" + (f" of {inert(check.model, 100)}" if check.model else "")
    alarming = [probe for probe in probes if probe.outcome in ("broken", "drifted", "changed") or probe.prompt_changed]
    details = [lines for probe in alarming[:_MOST_ROWS] if (lines := _detail(probe, texts[probe.id], style))]
    outcome = style(check.outcome.upper(), _COLOURS.get(check.outcome, "yellow"))
    outcome += f" (exit {check.exit_code})" if check.exit_code else ""
    findings = [drift_sentences.p_value(check), *drift_sentences.notes(check), drift_sentences.advice(check.outcome)]
    return joined(
        [
            [style(f"{title}: {counted(len(probes), 'probe')}", "bold")],
            _table(check, probes),
            *details[:_MOST_DETAILS],
            _errors(check, texts),
            _usage(check),
            [f"{outcome}: {drift_sentences.meaning(check.outcome)}", *map(inert, findings)],
        ]
    )


def _table(check: DriftCheck, probes: Sequence[ProbeResult]) -> list[str]:
    rows = [
        [
            probe.id,
            probe.outcome,
            "" if probe.similarity is None else f"{probe.similarity:.2f}",
            "" if probe.movement is None else f"{probe.movement:+z.1f} sd",
            "; ".join([*probe.violations, *drift_sentences.probe_labels(probe)]),
        ]
        for probe in probes[:_MOST_ROWS]
    ]
    heading = ["probe", "outcome", f"similarity (floor {check.similarity_floor:g})", "moved", ""]
    more = [f"  and {len(probes) - _MOST_ROWS:,} more, which --json lists"] if len(probes) > _MOST_ROWS else []
    return columns([heading, *rows]) + more


def _detail(probe: ProbeResult, texts: ProbeTexts, style: Style) -> list[str]:
    lines = []
    if probe.prompt_changed and texts.baseline_prompt:
        lines.append(f"  prompt  {_diff(texts.baseline_prompt, texts.prompt, style)}")
    if texts.closest_pair and len(set(texts.closest_pair)) == 2:
        before, after = texts.closest_pair
        lines.append(f"  answer  {_diff(before, after, style)}")
    elif texts.breaking:
        lines.append(f"  answer  {inert(texts.breaking[0], _LONGEST_QUOTE)}")
    return [f"{style(probe.id, 'bold')}: [-baseline-] {{+now+}}", *lines] if lines else []


def _diff(before: str, after: str, style: Style) -> str:
    parts, room = [], _LONGEST_DIFF
    for change, text in word_diff(before, after):
        if room <= 0:
            parts.append("…")
            break
        if change == "same" and len(text) > 3 * _CONTEXT_CHARACTERS:
            text = f"{text[:_CONTEXT_CHARACTERS]} … {text[-_CONTEXT_CHARACTERS:]}"
        words = text if change == "same" else text.rstrip(" ") or text
        shown = inert(words, _LONGEST_QUOTE)
        room -= len(shown)
        marked = {"same": shown, "removed": style(f"[-{shown}-]", "red"), "added": style(f"{{+{shown}+}}", "green")}
        parts.append(marked[change] + text[len(words) :][:1])
    return "".join(parts)


def _errors(check: DriftCheck, texts: Mapping[str, ProbeTexts]) -> list[str]:
    causes: dict[str, tuple[str, list[str]]] = {}
    for probe in check.probes:
        for cause, message in zip(probe.errors, texts[probe.id].errors, strict=True):
            causes.setdefault(cause, (message, []))[1].append(probe.id)
    rows = [[f"{listed(probes, 3)}: {inert(message, _LONGEST_QUOTE)}"] for message, probes in causes.values()]
    return titled("Errors, which are not drift", rows)


def _usage(check: DriftCheck) -> list[str]:
    rows = [["probes", sentences.usage(check.usage)]]
    if check.median_seconds is not None:
        rows.append(["latency", f"{check.median_seconds:.2f} s median, {check.slowest_seconds:.2f} s at most"])
    if check.embedding_usage:
        rows.append(["embeddings", sentences.usage(check.embedding_usage)])
    return titled("Usage", rows)


def recording_text(recording: Recording, style: Style) -> str:
    path, recorded, refused = inert(recording.baseline_path), recording.recorded, recording.refused
    done = []
    if recorded:
        source = inert(f" from {', '.join(recording.models)}", 200) if recording.models else ""
        answers = counted(sum(recorded.values()), "answer")
        done.append(f"Recorded {answers} to {counted(len(recorded), 'probe')}{source} in {path}.")
    if recording.pruned:
        done.append(inert(f"Dropped {listed(recording.pruned)} from {path}."))
    done.append("Review the file, and commit it." if done else f"Nothing in {path} changed.")
    rows = []
    for refusal in refused[:_MOST_ROWS]:
        rows.append([refusal.id, "; ".join([*refusal.violations, *refusal.errors])])
        if len(rows) <= 2 * _MOST_DETAILS:
            rows.append(["", inert(refusal.examples[0], _LONGEST_QUOTE)])
    ending = []
    if refused:
        remedy = "Mend the prompt or the constraint" if recording.exit_code == Exit.FAIL else "Retry"
        ending = [
            f"{style('NOT RECORDED', 'red')} (exit {recording.exit_code}): {counted(len(refused), 'probe')}. "
            "Any earlier answers are kept.",
            f"{remedy}, with `oloproof drift baseline{f' --probe {refused[0].id}' if recorded else ''}`.",
        ]
    usage = [f"Usage: {sentences.usage(recording.usage)}"] if recording.usage.calls else []
    return joined([done, titled("Not recorded", rows), usage, ending])


def history_text(checks: Sequence[Stored[DriftCheck]]) -> str:
    if not checks:
        return "No drift check is stored yet. Run `oloproof drift check`."
    rows = [
        [
            stored.id[:12],
            sentences.when(check.created_at),
            check.project,
            check.outcome,
            "" if check.p_value is None else f"{check.p_value:.2g}",
            inert(check.model or "", 60),
            listed((probe.id for probe in drift_sentences.most_moved(check) if probe.outcome != "stable"), 3),
        ]
        for stored in checks
        for check in [stored.record]
    ]
    return "\n".join(columns([["check", "when", "project", "outcome", "p", "model", "probes"], *rows], indent=""))
