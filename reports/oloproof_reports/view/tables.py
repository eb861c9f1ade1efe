"""This module makes tables that keep a page under a megabyte, and say what they leave out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from oloproof_reports.view.blocks import Block, Column, Filter, Inline, Listing, Node, Page, Paragraph, Row, Table
from oloproof_reports.view.pieces import prose
from oloproof_schema.canonical import encode

_ESCAPED = b"\"&'<>$@#*_|~`\\\x7f\xc2\xe2"
_TABLE_BYTES = 60_000


@dataclass(frozen=True)
class Room:
    """How much of a long list is shown."""

    rows: int
    pages: int = 1
    page_rows: int = 500
    page_bytes: int = 600_000


NEWEST = Room(rows=20_000, pages=100)
EARLIER = Room(rows=500)
SINGLE_FILE = Room(rows=2_000, page_rows=2_000, page_bytes=500_000)


def weight(node: Node | Sequence[Node]) -> int:
    """About the most bytes that it takes in any format. The quotes of its JSON stand in for its tags."""
    data = encode(node)
    return 14 * len(data) - 13 * len(data.translate(None, _ESCAPED))


def _split(rows: Iterable[Row], room: Room) -> list[list[Row]]:
    pages: list[list[Row]] = [[]]
    used = 0
    for _, row in zip(range(room.rows), rows, strict=False):
        size = weight(row)
        if pages[-1] and (used + size > room.page_bytes or len(pages[-1]) == room.page_rows):
            if len(pages) == room.pages:
                break
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += size
    return pages


def table(title: str, columns: Sequence[Column], cells: Sequence[tuple[Inline, ...]], most: int = 100) -> list[Block]:
    if not cells:
        return []
    (rows,) = _split(map(Row, cells), Room(most, page_bytes=_TABLE_BYTES))
    rest = [Paragraph(f"These are the first {len(rows):,} of {len(cells):,}.", muted=True)]
    return [Table(title, columns, rows), *(rest if len(rows) < len(cells) else [])]


def listings(
    path: str, whole: Table, total: int, room: Room, filters: Sequence[Filter], rest: str = ""
) -> list[Listing]:
    """`whole` holds the first rows of `total`. `rest` says where to find any that are left out."""
    fits = len(whole.rows) <= min(room.rows, room.page_rows) and weight(whole.rows) <= room.page_bytes
    pages = [whole.rows] if fits else _split(whole.rows, room)
    paths = [path, *(f"{path}-{number}" for number in range(2, len(pages) + 1))]
    listed = sum(map(len, pages))
    left_out = prose(f"The last {total - listed:,} are left out. {rest}".rstrip()) if listed < total else ""
    parts, start = [], 1
    for number, rows in enumerate(pages, 1):
        shown = f"{start:,} to {start + len(rows) - 1:,} of" if len(rows) < total else "all"
        parts.append(
            Listing(replace(whole, rows=rows), filters, paths, number, f"Showing {shown} {total:,}.", left_out)
        )
        start += len(rows)
    return parts


def with_listings(page: Page, parts: Sequence[Listing]) -> list[Page]:
    """The page ends with the first part, and each other part gets a page of its own."""
    first = replace(page, blocks=[*page.blocks, *parts[:1]])
    return [first, *(replace(page, path=part.paths[part.number - 1], blocks=[part]) for part in parts[1:])]
