"""These are the small pieces of text and layout that many pages share."""

from collections.abc import Iterable, Sequence

from oloproof_reports.view.blocks import Block, Description, Fold, Heading, Inline, Span
from oloproof_schema.privacy import is_plain
from oloproof_schema.scoring.plan import Metric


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


def case_name(case_id: str) -> str:
    """For an id in a record, whose position is not known. Only records of the first release hold one to hide."""
    return case_id if is_plain(case_id) else "(id withheld)"


def some_ids(ids: Sequence[str], total: int) -> Inline:
    return joined(map(code, ids)), f" and {total - len(ids):,} more" if total > len(ids) else ""


def described(source: str | None, longest: int = 10_000) -> list[Block]:
    return [Description(clip(source, longest))] if source else []


def section(title: str, blocks: Sequence[Block]) -> list[Block]:
    return [Heading(title), *blocks] if blocks else []


def folded(title: str, blocks: list[Block]) -> list[Block]:
    return [Fold(title, blocks)] if blocks else []


def metric_named(name: str, metrics: Iterable[Metric]) -> Metric:
    """A stale verdict may name a metric that its run lacks."""
    return next((metric for metric in metrics if metric.name == name), None) or Metric(name=name, evaluator="")


def explained(reasons: Sequence[str]) -> list[Inline]:
    """The last step of a banner that blocks: where to read more."""
    commands = ", ".join(f"`oloproof explain {reason}`" for reason in reasons[:3])
    return [prose(f"For more: {commands}.")] if reasons else []
