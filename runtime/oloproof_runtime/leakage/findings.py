"""Findings are what the scan of one part of the training data comes to. They travel between processes."""

import msgspec

from oloproof_runtime.leakage.fields import Keys
from oloproof_runtime.leakage.values import Kind


class TextSeen(msgspec.Struct):
    """Of the text in which quotations were sought."""

    rows: int = 0
    size: int = 0
    longest: int = 0
    is_loose: bool = False
    """It was not only the values of the suite's own fields."""
    has_values: bool = False
    """Short cases were held against its values."""
    has_messages: bool = False
    is_plain_text: bool = False

    def add(self, sizes: list[int], has_messages: bool, is_loose: bool) -> None:
        self.join(TextSeen(len(sizes), sum(sizes), max(sizes), is_loose, False, has_messages))

    def join(self, other: "TextSeen") -> None:
        self.rows, self.size, self.longest = (
            self.rows + other.rows,
            self.size + other.size,
            max(self.longest, other.longest),
        )
        for key in ("is_loose", "has_values", "has_messages", "is_plain_text"):
            setattr(self, key, getattr(self, key) or getattr(other, key))


class Findings(msgspec.Struct):
    rows: int = 0
    skipped_rows: int = 0
    lines: int = 0
    exact: dict[int, tuple[int, str]] = {}
    """Each entry's first row, and the words there if it is quoted."""
    near: dict[int, tuple[int, str]] = {}
    """The row is 0 where it is not known."""
    crowded: set[int] = set()
    fields: set[int] = set()
    """Those that some row has."""
    unconfirmed: dict[int, set[Kind]] = {}
    """The fields in which it never held what the suite does, with what it held."""
    holds_cases: bool = False
    columns: list[Keys] = []
    text: TextSeen = msgspec.field(default_factory=TextSeen)

    def extend(self, later: "Findings") -> None:
        """With the next part of the same file."""
        for ours, theirs in ((self.exact, later.exact), (self.near, later.near)):
            for entry, (row, words) in theirs.items():
                ours.setdefault(entry, (row and row + self.lines, words))
        self.rows, self.skipped_rows = self.rows + later.rows, self.skipped_rows + later.skipped_rows
        self.lines += later.lines
        self.crowded |= later.crowded
        self.fields |= later.fields
        self.unconfirmed = {
            n: seen | later.unconfirmed[n] for n, seen in self.unconfirmed.items() if n in later.unconfirmed
        }
        self.holds_cases |= later.holds_cases
        self.columns = self.columns or later.columns
        self.text.join(later.text)
