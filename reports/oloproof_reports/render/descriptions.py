"""This module renders the Markdown that users write in specs.

It may hold no raw HTML, and no image, which would be an outside request.
"""

from functools import cache
from textwrap import indent
from typing import TYPE_CHECKING

from oloproof_reports.render.markdown_text import code, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from markdown_it.tree import SyntaxTreeNode

_WRAPS = {"strong": "**", "em": "*", "s": "~~"}
_UNSAFE_IN_LINKS = str.maketrans({"(": "%28", ")": "%29"})


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def _tokens(source: str) -> "list[Token]":
    """Headings become bold lines, so that they stay out of the page's outline, and images become links."""
    from markdown_it.token import Token

    tokens = _parser().parse(source)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag, token.attrs = "p", {"class": "title"} if token.nesting == 1 else {}
        children = []
        for child in token.children or ():
            if child.type == "image":
                opening = Token("link_open", "a", 1, {"href": child.attrs["src"]})
                children += [
                    opening,
                    Token("text", "", 0, content=child.content or "image"),
                    Token("link_close", "a", -1),
                ]
            else:
                children.append(child)
        token.children = children or token.children
    return tokens


@cache
def description_html(source: str) -> str:
    return str(_parser().renderer.render(_tokens(source), _parser().options, {}))


@cache
def description_markdown(source: str) -> str:
    """Written afresh from its parse, so that GitHub finds no HTML or mention in it."""
    from markdown_it.tree import SyntaxTreeNode

    return _written(SyntaxTreeNode(_tokens(source)))


def _written(node: "SyntaxTreeNode") -> str:
    parts = [_written(child) for child in node.children]
    inner = "".join(parts)
    match node.type:
        case "text":
            return " " * node.content.startswith(" ") + escape(node.content)
        case "code_inline":
            return code(node.content)
        case "softbreak" | "hardbreak":
            return " "
        case "strong" | "em" | "s":
            return f"{_WRAPS[node.type]}{inner}{_WRAPS[node.type]}"
        case "link":
            return f"[{inner}]({str(node.attrs['href']).translate(_UNSAFE_IN_LINKS)})"
        case "heading":
            return f"**{inner}**"
        case "fence" | "code_block":
            return "<br>".join(code(line) for line in node.content.splitlines() if line.strip())
        case "bullet_list" | "ordered_list":
            marker = "- " if node.type == "bullet_list" else "1. "
            return "\n".join(marker + indent(part, " " * len(marker)).lstrip() for part in parts)
        case "blockquote":
            return indent("\n\n".join(parts), "> ", lambda _: True)
        case "tr":
            return f"| {' | '.join(parts)} |\n"
        case "thead":
            return inner + "|---" * len(node.children[0].children) + "|\n"
        case "root" | "list_item":
            return "\n\n".join(filter(None, parts))
    return inner
