"""This module keeps users' text as text in GitHub's Markdown, and a summary within GitHub's limits."""

import re
from collections.abc import Iterable

from oloproof_reports.render.plain_text import inert

# A comment may have 65,536 characters. Bytes are never fewer, and a workflow needs room for its own marker.
MOST_BYTES = 64_000

# An underscore inside a word is never emphasis, so names stay readable in the source.
_MARKUP = re.compile(r"[\\`*\[\]|~{}#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
# GitHub finds mentions, references, emoji and addresses after it has undone escapes. Only a break stops it.
_LINKED = re.compile(r"@(?=\S)|#(?=\d)|\bgh-(?=\d)|:(?=//)|www(?=\.)|:(?=[\w+-]+:)", re.IGNORECASE)
_WORD_JOINER = "\u2060"
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "<span>$</span>"})
_FENCE = re.compile(r"`{3,}|~{3,}")
_CUT = "_The rest is left out, to fit GitHub's limit._\n"


def unlinked(text: str) -> str:
    """One line in which GitHub finds no mention, reference, emoji or address."""
    return _LINKED.sub(rf"\g<0>{_WORD_JOINER}", inert(text))


def escape(text: str) -> str:
    """One line that shows as it is written, in a paragraph, a heading or a table cell."""
    if text.isascii() and text.isalnum():
        return text
    escaped = _MARKUP.sub(r"\\\g<0>", unlinked(text).lstrip(" "))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped).translate(_ENTITIES)


def code(text: str) -> str:
    """The same, as code."""
    text = inert(text)
    # In a code span, a table needs `|` escaped and a paragraph does not, and Jekyll still obeys `{{`.
    if not text.strip() or re.search(r"[|`<]|\{[{%]", text):
        return f"<code>{escape(text)}</code>"
    return f"` {text} `" if text != text.strip() else f"`{text}`"


def without(markdown: str, values: Iterable[str]) -> str:
    """With a mark wherever one of the values stood as a whole word, as text or as code."""
    spellings = {spelling for value in values for spelling in (inert(value), escape(value))}
    for spelling in sorted(spellings, key=len, reverse=True):
        markdown = re.sub(rf"(?<![\w.]){re.escape(spelling)}(?!\.?\w)", "…", markdown)
    return markdown


def within_limit(markdown: str) -> str:
    """Short enough for a comment or a step summary. It is cut between lines, and says so."""
    data = markdown.encode(errors="replace")
    if len(data) <= MOST_BYTES:
        return markdown
    kept = data[: MOST_BYTES - 500].decode(errors="ignore").rpartition("\n")[0]
    fence, folds = "", 0
    for line in map(str.strip, kept.split("\n")):
        if fence:
            fence = "" if line.startswith(fence) and not line.strip(fence[0]) else fence
        elif opened := _FENCE.match(line):
            fence = opened[0]
        else:
            folds += line.count("<details") - line.count("</details>")
    return "\n".join([kept, fence, "", *["</details>\n"] * folds, _CUT])
