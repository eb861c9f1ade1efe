"""Small pieces that many pages share: names, times, badges and paths."""

from collections.abc import Iterable, Sequence

from oloproof_reports import sentences
from oloproof_reports.view.blocks import Badge, Block, Description, Heading, Inline, Link, Span, Tone
from oloproof_schema.evidence.record import Record, Stored
from oloproof_schema.evidence.verdict import LeakageStatus, Verdict
from oloproof_schema.plans.run import Metric

TONES: dict[str, Tone] = {"PASS": "good", "FAIL": "bad", "INSUFFICIENT_EVIDENCE": "unsure", "MANUAL_REVIEW": "review"}
_EXIT_TONES: dict[int, Tone] = {0: "good", 1: "bad", 4: "review"}
_SECTIONS = {"recipes": "seeds"}


def short(digest: str) -> str:
    return digest[:12]


def interval_name(confidence: float) -> str:
    return f"{confidence * 100:g}% interval"


def clip(text: str, longest: int = 200) -> str:
    return text if len(text) <= longest else f"{text[:longest]}… ({len(text) - longest:,} more characters)"


def code(text: str) -> Span:
    return Span("code", clip(text))


def muted(text: str) -> Span:
    return Span("muted", text)


def prose(sentence: str) -> Inline:
    """A shared sentence, in which backticks mark code."""
    parts = clip(sentence, 1000).split("`")
    if len(parts) % 2 == 0:
        return "`".join(parts)
    return tuple(code(part) if index % 2 else part for index, part in enumerate(parts) if part)


def joined(items: Iterable[Inline], separator: str = ", ") -> Inline:
    return tuple(part for item in items for part in (separator, item))[1:]


def some_ids(ids: Sequence[str], total: int) -> Inline:
    return joined(map(code, ids)), f" and {total - len(ids):,} more" if total > len(ids) else ""


def described(source: str | None, longest: int = 10_000) -> list[Block]:
    return [Description(clip(source, longest))] if source else []


def section(title: str, blocks: Sequence[Block]) -> list[Block]:
    return [Heading(title), *blocks] if blocks else []


def path_of(stored: Stored[Record], page: str = "index") -> str:
    folder = stored.record.folder
    return f"{_SECTIONS.get(folder, folder)}/{short(stored.id)}/{page}"


def link_to(stored: Stored[Record]) -> Link:
    return Link(code(short(stored.id)), path_of(stored))


def run_link(run_id: str) -> Link:
    return Link(code(short(run_id)), f"runs/{short(run_id)}/index")


def metric_named(name: str, metrics: Iterable[Metric]) -> Metric:
    """A stale verdict may name a metric that its run lacks."""
    return next((metric for metric in metrics if metric.name == name), None) or Metric(name=name, evaluator="")


def exit_tone(exit_code: int) -> Tone:
    return _EXIT_TONES.get(exit_code, "unsure")


def state_badge(state: str) -> Badge:
    return Badge(TONES[state], sentences.STATES[state])


def verdict_badge(verdict: Verdict) -> Badge:
    tone = "unsure" if verdict.release_action == "WARN" else exit_tone(verdict.exit_code)
    return Badge(tone, verdict.release_action)


def leakage_badge(leakage: LeakageStatus) -> Badge:
    tones: dict[str, Tone] = {"clean": "good", "leaked": "bad"}
    return Badge(tones.get(leakage.status, "unsure" if leakage.required else "neutral"), leakage.status.upper())
