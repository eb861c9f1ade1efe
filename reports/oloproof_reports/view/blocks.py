"""This module holds what a page is made of. Every string is plain text, which the renderers escape.

A path names a page from the site's root, without a suffix: `runs/0123abcd/cases`. Positions are percentages.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Tone = Literal["good", "bad", "unsure", "review", "neutral"]
PointMark = Tone | Literal["gap", "broken"]


class Node(Struct, frozen=True, gc=False, cache_hash=True):
    """Nodes form trees, so the cycle collector need not walk them."""


class Span(Node, frozen=True):
    style: Literal["code", "digest", "strong", "muted", "added", "removed"]
    text: str


class Badge(Node, frozen=True):
    tone: Tone
    word: str


class Mark(Node, frozen=True):
    """A badge in a grid, where its symbol stands for its word."""

    tone: Tone
    word: str


class Link(Node, frozen=True):
    """In a single file, only its label shows, unless it sets the filters of that file's list."""

    label: "Inline"
    path: str
    view: str = ""
    """The filters to set on the page's list, as its address spells them."""
    is_count: bool = False
    """A format without filters leaves it unlinked, as the whole list has another count."""


class Lines(Node, frozen=True):
    items: "tuple[Inline, ...]"


class Quote(Node, frozen=True):
    """Case content, with its line breaks."""

    text: "Inline"


class Fields(Node, frozen=True):
    """Case content that has named parts."""

    items: "tuple[tuple[str, Inline], ...]"


class Picture(Node, frozen=True):
    digest: str
    alt: str


class Shade(Node, frozen=True):
    """A count in a confusion matrix."""

    text: str
    share: float
    right: bool


class Bar(Node, frozen=True):
    """An interval, and a mark to read it against."""

    lower: float
    upper: float
    estimate: float | None
    mark: float | None = None


Inline = str | Span | Badge | Mark | Link | Lines | Quote | Fields | Picture | Shade | Bar | tuple["Inline", ...]


class Tick(Node, frozen=True):
    at: float
    label: str


class Gauge(Node, frozen=True):
    """An interval on an axis, against the range that a rule allows."""

    bar: Bar
    allowed: tuple[float, float]
    thresholds: list[Tick]
    ticks: list[Tick]


class Rule(Node, frozen=True):
    name: str
    badge: Badge
    description: str | None
    finding: str
    tally: Inline
    notes: list[Inline]
    gauge: Gauge
    columns: tuple[str, str, str, str]
    """The finding for a table: metric, result, interval and requirement."""


class Rules(Node, frozen=True):
    rules: list[Rule]
    interval_name: str


class Point(Node, frozen=True):
    x: float
    y: float | None
    """None when nothing was measured. It is drawn under the plot."""
    band: tuple[float, float] | None
    tone: PointMark
    label: str
    path: str = ""
    reach: float = 0
    """How far to either side a click still means this point."""


class Chart(Node, frozen=True):
    title: str
    value: str
    note: Inline
    sparkline: str
    points: list[Point]
    band: str
    line: str
    threshold: str
    """These three are SVG paths on a square of 100."""
    lone: bool
    """Some point has no neighbour to share a band with, so each draws its own interval."""
    breaks: list[float]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    square: bool = False


class Charts(Node, frozen=True):
    charts: list[Chart]
    key: list[tuple[str, str]]
    """Pairs of a mark (a point's, `band`, `threshold` or `break`) and its meaning."""


class Box(Node, frozen=True):
    name: str
    kind: str
    column: int
    row: float


class Graph(Node, frozen=True):
    boxes: list[Box]
    edges: list[tuple[int, int]]


class Banner(Node, frozen=True):
    """The answer, why, and what to do next."""

    tone: Tone
    title: str
    lead: Inline
    reasons: Sequence[Inline] = ()
    steps: Sequence[Inline] = ()
    word: str = ""
    """The outcome as JSON spells it. With it comes the exit code."""
    exit_code: int = 0
    recap: Sequence[Inline] = ()
    """Reasons that repeat the rules, for the formats in which the banner comes before them."""

    @property
    def code(self) -> str:
        return f"{self.word}, exit {self.exit_code}" if self.word else ""

    @property
    def grounds(self) -> list[Inline]:
        return [*self.recap, *self.reasons]


class Check(Node, frozen=True):
    name: str
    badge: Badge
    text: Inline
    path: str | None


class Checks(Node, frozen=True):
    checks: list[Check]


class Heading(Node, frozen=True):
    text: str
    level: Literal[2, 3] = 2
    badge: Badge | None = None


class Paragraph(Node, frozen=True):
    text: Inline
    muted: bool = False


class Description(Node, frozen=True):
    """Markdown that a user wrote in a spec."""

    source: str


class Bullets(Node, frozen=True):
    items: Sequence[Inline]


class Facts(Node, frozen=True):
    items: Sequence[tuple[str, Inline]]


class Column(Node, frozen=True):
    label: str
    kind: Literal["text", "name", "short", "number", "chart", "content", "mark"] = "text"


class Row(Node, frozen=True):
    cells: tuple[Inline, ...]
    tags: str = ""
    """Between spaces. The tag `a.b` matches the options `a.b` and `a`."""


class Table(Node, frozen=True):
    title: str
    columns: Sequence[Column]
    rows: list[Row]
    compact: bool = False

    @property
    def is_wide(self) -> bool:
        """Too wide for a phone, which stacks its cells. A grid means nothing stacked, and scrolls."""
        return len(self.columns) > 3 and all(column.kind != "mark" for column in self.columns)

    @property
    def stacked_labels(self) -> list[str]:
        """A stacked cell carries its column's label, unless it names the row or is a sentence."""
        return [
            column.label[:40] if self.is_wide and at and column.kind not in ("text", "chart") else ""
            for at, column in enumerate(self.columns)
        ]


class Filter(Node, frozen=True):
    label: str
    options: list[tuple[str, str]]
    """Pairs of a tag and its label."""

    @property
    def key(self) -> str:
        """Its name in a page's address."""
        return self.label.lower().replace(" ", "-")


class Listing(Node, frozen=True):
    """One page of a long table that can be searched."""

    table: Table
    filters: Sequence[Filter]
    paths: list[str]
    number: int
    status: str
    left_out: Inline
    """Empty when the pages hold the whole table."""


class Pair(Node, frozen=True):
    title: Inline
    sides: list[tuple[str, list[Inline]]]


class Pairs(Node, frozen=True):
    pairs: list[Pair]


class Fold(Node, frozen=True):
    summary: str
    blocks: "list[Block]"


Block = (
    Banner
    | Checks
    | Heading
    | Paragraph
    | Description
    | Bullets
    | Facts
    | Rules
    | Table
    | Listing
    | Charts
    | Graph
    | Pairs
    | Fold
)


class Page(Node, frozen=True):
    path: str
    title: str
    subtitle: Sequence[Inline]
    blocks: list[Block]
    tabs: Sequence[tuple[str, str]] = ()
    """Pairs of a label and a path."""


class Test(Node, frozen=True):
    """A rule or a probe, for a CI system's list of tests."""

    name: str
    state: str
    result: Literal["passed", "unpassed", "error"]
    lines: Sequence[str | None]


class Summary(Node, frozen=True):
    """The one description of what a command decided. A terminal, a pull request and JUnit each draw it."""

    title: str
    subtitle: Sequence[Inline]
    banner: Banner
    blocks: Sequence[Block]
    private: Sequence[Block] = ()
    """Case content, which only a terminal shows."""
    suite: str = ""
    tests: Sequence[Test] = ()
    record: tuple[str, str] = ("", "")
    """The id and the time of what was stored."""
    seconds: float = 0
