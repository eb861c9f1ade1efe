"""This module writes the view model as HTML. Each kind of node is drawn by the macro of its name."""

import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import chain, repeat
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from oloproof_reports.render.descriptions import description_html
from oloproof_reports.render.plain_text import inert
from oloproof_reports.view.blocks import Badge, Block, Inline, Listing, Page, Table
from oloproof_schema.canonical import encode

_HERE = Path(__file__).parent
# Spelled out, as on a terminal. Tabs and line breaks stay.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_MOST_EMBEDDED_BYTES = 5_000_000
_CONTENT = Markup("<!-- content -->")
"""Holds the place of a list's rows or cells, which are too many to pass through each template around them."""
_STYLES = ("base.css", "blocks.css", "charts.css")


@cache
def asset(name: str) -> str:
    if name == "site.css":
        return "\n".join(map(asset, _STYLES))
    return (_HERE / "assets" / name).read_text(encoding="utf-8")


def html_file(path: str) -> str:
    return path if "." in path else f"{path}.html"


def _visible(markup: str) -> str:
    return _CONTROL.sub(lambda found: inert(found[0]), markup)


class HtmlWriter:
    def __init__(self, read_picture: Callable[[str], bytes]) -> None:
        self.pictures: set[str] = set()
        """Those that a site's pages refer to."""
        self._read_picture = read_picture
        self._embedded: dict[str, str] = {}
        self._embedded_bytes = 0
        self._root: str | None = None
        self._list: Listing | None = None
        """The page's. It has one at most."""
        self._list_rows = ""
        self._frame = lru_cache(maxsize=20_000)(self._draw_frame)
        self._drawn_cell = lru_cache(maxsize=20_000)(self._draw_cell)
        self._drawn_inline = lru_cache(maxsize=20_000)(self._draw_inline)
        self._templates = Environment(
            loader=FileSystemLoader(_HERE / "templates"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.filters |= {
            "inline": self._inline,
            "block": self._block,
            "href": self._href,
            "rows": lambda table: Markup(self._table_rows(table)),
            "zip": zip,
            "described": lambda source: Markup(description_html(source)),
        }
        self._templates.tests["kept"] = self._keep_picture
        self._macros: dict[str, Callable[..., Markup]] = {}
        for name in ("inline.html", "blocks.html", "charts.html"):
            self._macros |= vars(self._templates.get_template(name).module)

    def site_files(self, page: Page, site: str, sections: Sequence[tuple[str, str]]) -> dict[str, str]:
        """The page, and beside a page of a long listing, its rows for the other pages to search."""
        self._root = "../" * page.path.count("/")
        body = self._body(page)
        files = {html_file(page.path): self._layout(page, body, site=site, sections=sections, root=self._root)}
        if self._list and len(self._list.paths) > 1:
            rows = encode(self._list_rows).decode()
            files[f"{page.path}.js"] = f"oloproofRows({self._list.number}, {rows});\n"
        return files

    def single_file(self, page: Page, site: str) -> str:
        """With its styles, script and pictures inside, each once."""
        self._root = None
        body = self._body(page)
        inside = {"style": Markup(asset("site.css")), "script": Markup(asset("site.js")), "pictures": self._embedded}
        return self._layout(page, body, site=site, sections=(), inside=inside)

    def badge(self, badge: Badge) -> str:
        return self._templates.get_template("badge.svg").render(badge=badge)

    def _body(self, page: Page) -> Markup:
        self._list = next((block for block in page.blocks if isinstance(block, Listing)), None)
        self._list_rows = self._table_rows(self._list.table) if self._list else ""
        return Markup("\n").join(map(self._block, page.blocks))

    def _layout(self, page: Page, body: Markup, inside: object = None, **context: object) -> str:
        layout = self._templates.get_template("page.html")
        text = _visible(layout.render(page=page, body=body, inside=inside, searchable=bool(self._list), **context))
        return text.replace(_CONTENT, self._list_rows)

    def _href(self, path: str, view: str = "") -> str:
        """A single file can link only to a view of its own list."""
        if self._root is None:
            return f"#{view}" if view and self._list else ""
        return self._root + html_file(path) + (f"#{view}" if view else "")

    def _keep_picture(self, digest: str) -> bool:
        """A single file takes the first pictures that it has room for."""
        if self._root is not None:
            self.pictures.add(digest)
        elif digest not in self._embedded and self._embedded_bytes < _MOST_EMBEDDED_BYTES:
            self._embedded[digest] = b64encode(self._read_picture(digest)).decode()
            self._embedded_bytes += len(self._embedded[digest])
        return self._root is not None or digest in self._embedded

    def _block(self, block: Block) -> Markup:
        if isinstance(block, Listing):
            return self._macros["Listing"](block, _CONTENT)
        return self._macros[type(block).__name__](block)

    def _table_rows(self, table: Table) -> str:
        """Column by column, and each distinct cell once: run after run lists the same cases."""
        if not table.rows:
            return ""
        columns = [
            map(self._drawn_cell, cells, repeat(self._frame("cell", column.kind, label)), repeat(self._root))
            for column, label, cells in zip(
                table.columns, table.stacked_labels, zip(*(row.cells for row in table.rows), strict=True), strict=True
            )
        ]
        starts, ends = zip(*(self._frame("row", row.tags) for row in table.rows), strict=True)
        return "".join(chain.from_iterable(zip(starts, *columns, ends, strict=True)))

    def _draw_frame(self, macro: str, *arguments: str) -> tuple[str, str]:
        """What a macro puts before its content, and after."""
        before, _, after = _visible(str(self._macros[macro](_CONTENT, *arguments))).partition(_CONTENT)
        return before, after

    def _draw_cell(self, cell: Inline, frame: tuple[str, str], root: str | None) -> str:
        markup = escape(cell) if isinstance(cell, str) else self._draw_inline(cell, root)
        return f"{frame[0]}{_visible(str(markup))}{frame[1]}"

    def _inline(self, node: Inline) -> str:
        return node if isinstance(node, str) else self._drawn_inline(node, self._root)

    def _draw_inline(self, node: Inline, root: str | None) -> Markup:
        """`root` is part of the cache's key, because links depend on it."""
        if isinstance(node, tuple):
            return Markup("".join([escape(self._inline(part)) for part in node]))
        return self._macros[type(node).__name__](node)
