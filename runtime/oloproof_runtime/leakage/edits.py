"""This module works out whether a text is a light edit of a case's, rather than another filling of the same template.

The suite's own texts show which words are a template's and which carry a case's content: a word that follows from
the words before it holds few bits. Two texts that share many bits are one text, whatever few words differ. Where a
case holds few bits, another case may differ from it by a single word, so each word of content has to survive.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain, compress, count, pairwise
from math import log2
from operator import ne
from typing import NamedTuple

from oloproof_schema import tokenising
from oloproof_schema.tokenising import UNSPACED

WORD = re.compile(rf"[{UNSPACED}]|[-+*/=<>%^](?= ?\d)|{tokenising.WORD}")
"""Punctuation is no word, but a sign before a number is."""
_EDGE = ""
_MOST_CHANGED = 0.3
"""Of the words. Past this it is a rewriting, and problems of one textbook come about as close."""
_BITS_BEYOND_CHANCE = 55
"""A million rows and twenty thousand cases make 2^34 pairs. The rest allows for bits being overestimated."""
_BITS_IN_A_WORD_OF_PROSE = 2.7
"""Below this a text is mostly template, whose many small surprises add up to bits that are not there."""
_FILLINGS_OF_A_SLOT = 3
"""Two edits may fall on one word by chance. Three hardly do."""
_MODEL_WORDS = 150_000
"""Enough to see any template, and counted in a tenth of a second."""
_VOCABULARY = 4000
"""Words that the suite may not have shown. Each gets half a sighting."""
_MOST_BITS = 12
"""What one word of that vocabulary can hold."""
_MOST_LOST = 0.4
"""Of a text's bits. The words that an edit takes away may be the rare ones, so this is over _MOST_CHANGED."""


class Edit(NamedTuple):
    start: int
    stop: int
    new: tuple[str, ...]


def words_of(text: str) -> list[str]:
    return [_EDGE, *WORD.findall(text), _EDGE]


class Wording:
    """What is usual in one text field of the suite."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    @cached_property
    def _sample(self) -> dict[str, list[str]]:
        distinct = list(dict.fromkeys(self._texts))
        step = sum(map(len, distinct)) // (6 * _MODEL_WORDS) + 1
        return {text: words_of(text) for text in distinct[::step]}

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(chain.from_iterable(words[1:] for words in self._sample.values()))

    @cached_property
    def _pairs(self) -> Counter[tuple[str, str]]:
        return Counter(chain.from_iterable(map(pairwise, self._sample.values())))

    @cached_property
    def _total(self) -> int:
        return self._words.total()

    def are_edits(self, text: str, others: Sequence[str]) -> list[bool]:
        """For each of the others, whether it is a light edit of the case's text."""
        words = words_of(text)
        edits = [[] if other == text else self._wording_changes(words, words_of(other)) for other in others]
        if not any(edits):
            return [found is not None for found in edits]
        # A place that the training rows fill in several ways is a slot, though the suite did not show it.
        fillings = Counter(edit.start for edit in {e for found in edits for e in found or () if e.new})
        slots = {start for start, ways in fillings.items() if ways >= _FILLINGS_OF_A_SLOT}
        edits = [None if found and any(e.new and e.start in slots for e in found) else found for found in edits]
        bits = self._bits(words, text in self._sample) if any(edits) else []
        return [found is not None and (not found or self._is_light(words, bits, found)) for found in edits]

    def _wording_changes(self, words: list[str], others: list[str]) -> list[Edit] | None:
        """Typos are left out. None when too much changed."""
        edits, typos = [], 0
        for edit in _edits(words, others):
            old = words[edit.start : edit.stop]
            if self._is_typo(old, edit.new):
                typos += len(old)
            elif len(old) == len(edit.new):
                for at, new in enumerate(edit.new, edit.start):
                    if self._is_typo([words[at]], (new,)):
                        typos += 1
                    else:
                        edits.append(Edit(at, at + 1, (new,)))
            else:
                edits.append(edit)
        changed = sum(max(edit.stop - edit.start, len(edit.new)) for edit in edits) + typos / 4
        return edits if changed <= _MOST_CHANGED * (max(len(words), len(others)) - 2) else None

    def _is_typo(self, old: Sequence[str], new: Sequence[str]) -> bool:
        before, after = "".join(old), "".join(new)
        if abs(len(before) - len(after)) > 1 or max(len(old), len(new)) > 3 or not (old and new):
            return False
        if before == after:
            return not _digits(before)
        if all(map(self._words.__contains__, new)) or not 2 <= len(before) <= 40 or _digits(before) != _digits(after):
            return False
        start = _common_start(before, after)
        end = _common_start(before[start:][::-1], after[start:][::-1])
        lost, gained = before[start : len(before) - end], after[start : len(after) - end]
        return max(len(lost), len(gained)) <= 1 or (len(lost) == 2 and lost == gained[::-1])

    def _bits(self, words: list[str], is_in_sample: bool) -> list[float]:
        """How surprising each word is after the one before it, going by the other cases."""
        own_words = Counter(words[1:] if is_in_sample else ())
        own_pairs = Counter(pairwise(words if is_in_sample else ()))
        bits = [0.0]
        for before, word in pairwise(words):
            alone = (self._words[word] - own_words[word] + 0.5) / (self._total - own_words.total() + _VOCABULARY / 2)
            together = self._pairs[before, word] - own_pairs[before, word]
            surprise = -log2((together + 2 * alone) / (self._words[before] - own_words[before] + 2))
            # A small suite has seen few words, but short ones are common in any language.
            bits.append(min(surprise, 2 + 1.7 * len(word.encode(errors="replace")), _MOST_BITS))
        for at in range(2, len(words) - 1):
            # After a rare word, a template's next word looks new. The word that follows gives it away.
            if bits[at - 1] > 4 and self._is_fixed(words[at], words[at + 1], given=words[at + 1]):
                bits[at] = 0
        return bits

    def _is_fixed(self, first: str, second: str, given: str) -> bool:
        return self._pairs[first, second] >= max(3, self._words[given] / 2)

    def _is_light(self, words: list[str], bits: list[float], edits: list[Edit]) -> bool:
        total = sum(bits[:-1])
        lost = sum(sum(bits[edit.start : edit.stop]) for edit in edits)
        if lost > _MOST_LOST * total:
            return False
        is_prose = total - lost >= _BITS_BEYOND_CHANCE and total >= _BITS_IN_A_WORD_OF_PROSE * (len(words) - 2)
        return is_prose or not any(self._is_variant(words, edit) for edit in edits)

    def _is_variant(self, words: list[str], edit: Edit) -> bool:
        """Whether the edit could be the template at work, making another case."""
        old = words[edit.start : edit.stop]
        joints = list(pairwise([words[edit.start - 1], *edit.new, words[edit.stop]]))
        if _digits("".join([*old, *edit.new])) and edit.new:
            return True
        if not (old and edit.new):
            return all(joint in self._pairs for joint in joints)
        if joints[0] in self._pairs and joints[-1] in self._pairs:
            return True
        return not all(self._is_template(*words[at - 1 : at + 2]) for at in range(edit.start, edit.stop))

    def _is_template(self, before: str, word: str, after: str) -> bool:
        """A template's own word follows from a neighbour, or stands between two slots."""
        if self._is_fixed(before, word, given=before) or self._is_fixed(word, after, given=after):
            return True
        return self._words[word] >= 5 * max(self._words[before], self._words[after], 1)


def _digits(text: str) -> str:
    return "" if text.isalpha() else "".join(c for c in text if c.isdigit() or c in "-+*/=<>%^")


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    return next(compress(count(), map(ne, one, other)), min(len(one), len(other)))


def _edits(words: list[str], others: list[str]) -> Iterator[Edit]:
    start = _common_start(words[:-1], others[:-1])
    end = _common_start(words[start:][::-1], others[start:][::-1])
    ours, theirs = words[start : len(words) - end], others[start : len(others) - end]
    if len(ours) == len(theirs) and len(differing := list(compress(count(start), map(ne, ours, theirs)))) <= 3:
        yield from (Edit(at, at + 1, (others[at],)) for at in differing)
        return
    if set(ours).isdisjoint(theirs):
        yield from [Edit(start, start + len(ours), tuple(theirs))] if ours or theirs else []
        return
    for tag, first, last, their_first, their_last in SequenceMatcher(None, ours, theirs).get_opcodes():
        if tag != "equal":
            yield Edit(start + first, start + last, tuple(theirs[their_first:their_last]))
