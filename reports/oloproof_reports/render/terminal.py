"""This module draws a summary for a terminal or a CI log, where the answer comes last."""

from collections.abc import Sequence

from oloproof_reports.render.plain_text import Style, columns, inert
from oloproof_reports.view import blocks as view
from oloproof_reports.view.blocks import Block, Inline
from oloproof_reports.view.pieces import joined

_COLOURS = {"good": "green", "bad": "red"}
_DIFF_MARKS = {"removed": ("[-", "-]", "red"), "added": ("{+", "+}", "green")}
_INDENT = " " * 11


def summary_text(summary: view.Summary, style: Style) -> str:
    title = summary.title + (f": {plain(joined(summary.subtitle))}" if summary.subtitle else "")
    return blocks_text([view.Heading(title), *summary.blocks, *summary.private, summary.banner], style)


def blocks_text(blocks: Sequence[Block], style: Style) -> str:
    """A blank line parts the blocks, but for a list from its heading."""
    text = ""
    for before, block in zip([None, *blocks], blocks, strict=False):
        is_titled = isinstance(before, view.Heading) and before.level == 3 and not isinstance(block, view.Table)
        text += "\n" * (2 - is_titled) + "\n".join(_lines(block, style))
    return text.lstrip("\n")


def plain(node: Inline, style: Style | None = None, quote: str = "`") -> str:
    """One inert line. `quote` goes around code."""
    match node:
        case str():
            return inert(node)
        case tuple():
            return "".join(plain(part, style, quote) for part in node)
        case view.Span("removed" | "added" as change, text):
            opening, closing, colour = _DIFF_MARKS[change]
            words = text.rstrip(" ") or text
            return (style or Style())(opening + inert(words) + closing, colour) + text[len(words) :][:1]
        case view.Span(kind, text):
            return quote + inert(text) + quote if kind == "code" else inert(text)
        case view.Badge(tone, word):
            return (style or Style())(inert(word), _COLOURS.get(tone, "yellow"))
        case view.Link(label) | view.Quote(label):
            return plain(label, style, quote)
        case view.Lines(items):
            return "; ".join(plain(item, style, quote) for item in items)
    return ""


def _lines(block: Block, style: Style) -> list[str]:
    match block:
        case view.Banner():
            outcome = plain(view.Badge(block.tone, block.word.upper() or block.title), style)
            outcome += f" (exit {block.exit_code})" if block.exit_code else ""
            return [f"{outcome}: {plain(block.lead)}", *(plain(line) for line in (*block.reasons, *block.steps))]
        case view.Rules(rules):
            return [line for rule in rules for line in ("", *_rule(rule, style))][1:]
        case view.Table(_, labelled, rows):
            kept = [at for at, column in enumerate(labelled) if column.kind != "chart"]
            cells = [[plain(row.cells[at], quote="") for at in kept] for row in rows]
            return columns([[labelled[at].label for at in kept], *cells])
        case view.Checks(checks):
            return columns([[check.name, check.badge.word, plain(check.text)] for check in checks])
        case view.Bullets(items):
            return [f"  {plain(item, style)}" for item in items]
        case view.Facts(items):
            parts = [(label, value.items if isinstance(value, view.Lines) else [value]) for label, value in items]
            return columns([["" if at else label, plain(v)] for label, lines in parts for at, v in enumerate(lines)])
        case view.Heading(text):
            return [style(inert(text), "bold")]
        case view.Paragraph(text):
            return [plain(text, style)]
        case view.Fold(title, blocks):
            return [inert(title), *(line for inner in blocks for line in _lines(inner, style))]
    raise TypeError(f"a terminal cannot show a {type(block).__name__}")


def _rule(rule: view.Rule, style: Style) -> list[str]:
    state = plain(view.Badge(rule.badge.tone, rule.badge.word.ljust(len(_INDENT))), style)
    first = f"{state}{style(inert(rule.name), 'bold')}: {inert(rule.finding)}"
    return [first, *(_INDENT + plain(note) for note in (rule.tally, *rule.notes))]
