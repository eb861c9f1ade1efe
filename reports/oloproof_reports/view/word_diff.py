"""This module finds a word-level diff of two answers."""

from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal

from oloproof_reports.view.blocks import Inline, Span
from oloproof_reports.view.pieces import clip, muted
from oloproof_schema.tokenising import spaced_tokens

Change = Literal["same", "removed", "added"]

_MOST_TOKENS = 400
"""Compared at a time. Matching takes up to cubic time in the length, so a long text goes a window at a time."""
_MOST_WINDOWS = 25


def word_diff(before: str, after: str) -> list[tuple[Change, str]]:
    """The `same` and `removed` parts join up to `before`, and the `same` and `added` parts to `after`."""
    old, new = spaced_tokens(before), spaced_tokens(after)
    parts: list[tuple[Change, str]] = []
    old_at = new_at = 0
    for _ in range(_MOST_WINDOWS):
        while old_at < len(old) and new_at < len(new) and old[old_at] == new[new_at]:
            parts.append(("same", old[old_at]))
            old_at, new_at = old_at + 1, new_at + 1
        if old_at == len(old) or new_at == len(new):
            break
        left, right = old[old_at : old_at + _MOST_TOKENS], new[new_at : new_at + _MOST_TOKENS]
        # In a full window, tokens that recur all through it are no anchors, which keeps repetitive text quick.
        matcher = SequenceMatcher(None, [t.rstrip() for t in left], [t.rstrip() for t in right])
        codes = matcher.get_opcodes()
        if len(codes) > 1 and codes[-1][0] != "equal" and _MOST_TOKENS in (len(left), len(right)):
            # What follows the last match may have its partner in the next window.
            codes.pop()
        for code, old_start, old_end, new_start, new_end in codes:
            if code == "equal":
                for pair in zip(left[old_start:old_end], right[new_start:new_end], strict=True):
                    parts += _same_word(*pair)
            else:
                parts += [("removed", "".join(left[old_start:old_end])), ("added", "".join(right[new_start:new_end]))]
        old_at, new_at = old_at + codes[-1][2], new_at + codes[-1][4]
    parts += [("removed", "".join(old[old_at:])), ("added", "".join(new[new_at:]))]
    return _tidied([part for part in parts if part[1]])


def _tidied(parts: list[tuple[Change, str]]) -> list[tuple[Change, str]]:
    """Each change is one removal and then one addition. Punctuation that two changes share joins them."""
    runs = [list(run) for _, run in groupby(parts, key=lambda part: part[0] == "same")]
    tidy: list[tuple[Change, str]] = []
    old, new = [], []
    for index, run in enumerate(runs):
        text = "".join(piece for _, piece in run)
        if run[0][0] != "same" or (0 < index < len(runs) - 1 and len(text) < 3 and not any(map(str.isalnum, text))):
            old += [piece for change, piece in run if change != "added"]
            new += [piece for change, piece in run if change != "removed"]
        else:
            tidy += [("removed", "".join(old)), ("added", "".join(new)), ("same", text)]
            old, new = [], []
    tidy += [("removed", "".join(old)), ("added", "".join(new))]
    return [part for part in tidy if part[1]]


def _same_word(old: str, new: str) -> list[tuple[Change, str]]:
    if old == new:
        return [("same", old)]
    word = old.rstrip()
    return [("same", word), ("removed", old[len(word) :]), ("added", new[len(word) :])]


def marked_sides(before: str, after: str, longest: int) -> tuple[Inline, Inline]:
    """The whole texts are compared. To fit in about `longest` characters, what they share gives way first."""
    parts = word_diff(before, after)
    context = longest // 8 if max(len(before), len(after)) > longest else longest
    old, new = ([part for part in parts if part[0] in ("same", side)] for side in ("removed", "added"))
    return abridged(old, longest, context), abridged(new, longest, context)


def abridged(parts: list[tuple[Change, str]], room: int, context: int) -> Inline:
    """A long stretch that did not change keeps `context` characters at either end."""
    shown: list[Inline] = []
    # One long change must leave room for what took its place.
    longest_change = max(room // 3, context)
    for at, (change, text) in enumerate(parts):
        if room <= 0:
            return *shown, muted(f"… ({sum(len(rest) for _, rest in parts[at:]):,} more characters)")
        if change == "same" and len(text) > 3 * context:
            shown += [text[:context], muted(f" … ({len(text) - 2 * context:,} equal characters) … "), text[-context:]]
            room -= 2 * context
        else:
            shown.append(text if change == "same" else Span(change, text := clip(text, longest_change)))
            room -= len(text)
    return tuple(shown)
