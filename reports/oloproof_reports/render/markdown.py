"""This module writes the view model as GitHub's Markdown."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape as html_escape
from itertools import groupby
from posixpath import basename, dirname, join, relpath

from oloproof_reports.render.descriptions import description_markdown
from oloproof_reports.render.markdown_text import code, escape, unlinked, within_limit
from oloproof_reports.view import blocks as view
from oloproof_reports.view.blocks import Block, Inline, Page
from oloproof_reports.view.pieces import joined

_SYMBOLS = {"good": "✅", "bad": "❌", "unsure": "⚠️", "review": "🔍", "neutral": "➖"}
_TAGS = {"strong": "b", "added": "ins", "removed": "del"}
_LINE_BREAK = re.compile(r"\r?\n")
_NOT_PLAIN = re.compile(r"[^\w:. -]")


def markdown_file(path: str) -> str:
    """A folder's first page is the one that GitHub shows beneath its files."""
    if "." in basename(path):
        return path
    return join(dirname(path), "README.md") if basename(path) == "index" else f"{path}.md"


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    return "<br>".join(" " * line.startswith(" ") + escape(line) for line in _LINE_BREAK.split(text))


def _table(labels: Sequence[str], aligns: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (labels, aligns, *rows))


class MarkdownWriter:
    def __init__(self, path: str | None = None, deeper: int = 0) -> None:
        """`path` is the page's place in a site, or None in a single file. `deeper` lowers every heading."""
        self.path, self.deeper = path, deeper
        self.pictures: set[str] = set()

    def page(self, page: Page, sections: Sequence[tuple[str, str]] = ()) -> str:
        subtitle = " · ".join(map(self.inline, page.subtitle))
        parts = [self._menu(sections), self._heading(1, _text(page.title)), subtitle, self._menu(page.tabs)]
        return "\n\n".join(filter(None, (*parts, self.blocks(page.blocks)))) + "\n"

    def blocks(self, blocks: Iterable[Block]) -> str:
        return "\n\n".join(filter(None, map(self._block, blocks)))

    def inline(self, node: Inline) -> str:
        match node:
            case str():
                return _text(node)
            case tuple():
                return self._sequence(node)
            case view.Span("code" | "digest", text):
                return code(text)
            case view.Span("strong", text) if text[:1].isalnum() and (text[-1].isalnum() or text[-1] == "%"):
                return f"**{_text(text)}**"
            case view.Span(style, text):
                return f"<{_TAGS[style]}>{_text(text)}</{_TAGS[style]}>" if style in _TAGS else _text(text)
            case view.Badge(tone, word):
                return f"{_SYMBOLS[tone]} {_text(word)}"
            case view.Mark(tone):
                return _SYMBOLS[tone]
            case view.Link(label, path, _, is_count):
                return self.inline(label) if is_count else self._link(self.inline(label), path)
            case view.Lines(items):
                return "<br>".join(map(self.inline, items))
            case view.Fields(items):
                return "<br>".join(f"{_text(name)}: " * bool(name) + self.inline(value) for name, value in items)
            case view.Quote(text):
                return self.inline(text)
            case view.Picture(digest, alt) if self.path is not None:
                self.pictures.add(digest)
                return "!" + self._link(alt, f"images/{digest}.png")
            case view.Picture():
                return "(an image, which only HTML or a site can show)"
            case view.Shade(text, _, right):
                return f"**{text}**" if right else text
        return ""

    def _sequence(self, nodes: Sequence[Inline]) -> str:
        written = ""
        for plain, group in groupby(nodes, lambda node: isinstance(node, str)):
            # Strings are escaped as one, or the halves of a diff could join into a mention.
            for node in ["".join(map(str, group))] if plain else group:
                apart = written and isinstance(node, view.Lines | view.Fields | view.Quote | view.Picture)
                written += ("<br>" if apart else "") + self.inline(node)
        return written

    def _link(self, label: str, path: str) -> str:
        if self.path is None:
            return label
        return f"[{label}]({relpath('/' + markdown_file(path), '/' + dirname(self.path))})"

    def _menu(self, entries: Sequence[tuple[str, str]]) -> str:
        return " · ".join(f"**{label}**" if path == self.path else self._link(label, path) for label, path in entries)

    def _heading(self, level: int, text: str) -> str:
        return f"{'#' * (level + self.deeper)} {text}"

    def _bullets(self, items: Iterable[Inline]) -> str:
        return "\n".join(f"- {self.inline(item)}" for item in items)

    def _block(self, block: Block) -> str:
        match block:
            case view.Banner():
                return self._banner(block)
            case view.Checks(checks):
                cells = [(view.Link(c.name, c.path) if c.path else c.name, c.badge, c.text) for c in checks]
                return _table(("Evidence", "Result", "Finding"), ["---"] * 3, (map(self.inline, row) for row in cells))
            case view.Heading(text, level, badge):
                return self._heading(level, self.inline((text, " ", badge) if badge else text))
            case view.Paragraph(text):
                return self.inline(text)
            case view.Description(source):
                return description_markdown(source)
            case view.Bullets(items):
                return self._bullets(items)
            case view.Facts(items):
                return self._bullets((view.Span("strong", label), ": ", value) for label, value in items)
            case view.Rules():
                return self._rules(block)
            case view.Table():
                return self._view_table(block)
            case view.Listing(table, _, paths, _, status, left_out):
                pager = self._menu([(str(at), path) for at, path in enumerate(paths, 1)]) if len(paths) > 1 else ""
                return "\n\n".join(
                    filter(None, (self.inline((status, " ", left_out)).rstrip(), pager, self._view_table(table)))
                )
            case view.Charts(charts):
                rows = [
                    (code(c.title), code(c.sparkline), _text(c.value), self.inline(c.note)) for c in charts if c.note
                ]
                return _table(("Name", "Trend", "Newest", "Notes"), ("---", "---", "--:", "---"), rows) if rows else ""
            case view.Graph(boxes, edges):
                nodes = [f'  s{at}["{_NOT_PLAIN.sub(" ", box.name)}"]' for at, box in enumerate(boxes)]
                return "\n".join(["```mermaid", "graph LR", *nodes, *(f"  s{a} --> s{b}" for a, b in edges), "```"])
            case view.Pairs(pairs):
                return self._pairs(pairs)
            case view.Fold(summary, blocks):
                # Markdown is not read inside a summary.
                label = html_escape(unlinked(summary)).replace("{", "&#123;")
                return f"<details><summary>{label}</summary>\n\n{self.blocks(blocks)}\n\n</details>"

    def _banner(self, banner: view.Banner) -> str:
        title = f"{_SYMBOLS[banner.tone]} {_text(banner.title)}"
        lead = self.inline(banner.lead) + (f" ({code(banner.code)})" if banner.code else "")
        steps = f"**What next**\n\n{self._bullets(banner.steps)}" if banner.steps else ""
        return "\n\n".join(filter(None, (self._heading(2, title), lead, self._bullets(banner.grounds), steps)))

    def _rules(self, block: view.Rules) -> str:
        labels = ("Result", "Rule", "Metric", "Measured", block.interval_name, "Needs", "Cases")
        rows = [
            (self.inline(rule.badge), code(rule.name), *map(self.inline, (*rule.columns, rule.tally)))
            for rule in block.rules
        ]
        abouts = [
            f"{code(rule.name)}: {description_markdown(rule.description)}" for rule in block.rules if rule.description
        ]
        abouts += [
            self._bullets((view.Span("code", r.name), ": ", joined(r.notes, " ")) for r in block.rules if r.notes)
        ]
        return "\n\n".join(
            filter(None, [_table(labels, ("---", "---", "---", "--:", "--:", "---", "---"), rows), *abouts])
        )

    def _view_table(self, table: view.Table) -> str:
        kept = [(at, column) for at, column in enumerate(table.columns) if column.kind != "chart"]
        aligns = [{"number": "--:", "mark": ":-:"}.get(column.kind, "---") for _, column in kept]
        rows = ([self.inline(row.cells[at]) for at, _ in kept] for row in table.rows)
        return _table([_text(column.label) for _, column in kept], aligns, rows)

    def _pairs(self, pairs: Sequence[view.Pair]) -> str:
        titled = bool(pairs[0].title)
        labels = ["Case"] * titled + [label for label, _ in pairs[0].sides]
        rows = (
            [self.inline(pair.title)] * titled + ["<br>→ ".join(map(self.inline, parts)) for _, parts in pair.sides]
            for pair in pairs
        )
        return _table(labels, ["---"] * len(labels), rows)


def summary_markdown(summary: view.Summary) -> str:
    """For a pull request or a job's summary. The answer comes first, so that it survives any cut."""
    footer = view.Paragraph(joined([summary.title, *summary.subtitle], " · "))
    return comment_markdown([summary.banner, *summary.blocks, footer])


def comment_markdown(blocks: Iterable[Block]) -> str:
    return within_limit(MarkdownWriter(deeper=1).blocks(blocks) + "\n")
