"""This module makes templates, replaced phrases and typos."""

import re
from collections.abc import Callable
from itertools import repeat
from random import Random
from unicodedata import east_asian_width

from oloproof_runtime.metamorphic.draws import stream
from oloproof_runtime.metamorphic.inputs import Inputs
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.metamorphic.spec import Replace, Template, Typos

_WORD = re.compile(r"(?<!\w)[^\W\d_]{4,}(?!\w)")
"""Shorter words become other words too easily, and digits and codes carry meaning in every character."""
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {key: row[max(at - 1, 0) : at] + row[at + 1 : at + 2] for row in _KEYBOARD for at, key in enumerate(row)}


def edit_text(inputs: Inputs, perturb: Template | Replace | Typos, step: TransformStep) -> None:
    path, edit = step.copies.field, _editor(perturb)
    seeds = stream(inputs.seeds, perturb.kind, path, perturb.seed).tolist() if isinstance(perturb, Typos) else repeat(0)
    pairs = zip(inputs.field(path), seeds, strict=False)
    inputs.replace(path, [None if text is None else edit(text, seed) for text, seed in pairs])


def _editor(perturb: Template | Replace | Typos) -> Callable[[str, int], str]:
    if isinstance(perturb, Template):
        return lambda text, _: perturb.template.replace("{text}", text)
    if isinstance(perturb, Typos):
        return lambda text, seed: _misspelt(text, perturb.rate, Random(seed).random)
    phrases = sorted(perturb.map, key=len, reverse=True)
    pattern = re.compile("|".join(map(_as_whole_words if perturb.whole_words else re.escape, phrases)))
    return lambda text, _: pattern.sub(lambda found: perturb.map[found[0]], text)


def _as_whole_words(phrase: str) -> str:
    def edge(letter: str) -> str:
        # Chinese and Japanese put no spaces between words.
        return r"\b" if letter.isalnum() and east_asian_width(letter) != "W" else ""

    return edge(phrase[0]) + re.escape(phrase) + edge(phrase[-1])


def _misspelt(text: str, rate: float, draw: Callable[[], float]) -> str:
    """A higher rate keeps the typos of a lower one, and adds to them."""
    words = sorted(_WORD.finditer(text), key=lambda _: draw())
    typos = {word.span(): _with_a_typo(word[0], draw) for word in words[: max(1, round(rate * len(words)))]}
    parts, done = [], 0
    for (start, end), word in sorted(typos.items()):
        parts += [text[done:start], word]
        done = end
    return "".join([*parts, text[done:]])


def _with_a_typo(word: str, draw: Callable[[], float]) -> str:
    """The first and last letters stay, as readers lean on them most."""
    at = 1 + int(draw() * (len(word) - 2))
    start, letter, rest = word[:at], word[at], word[at + 1 :]
    typos = [start + rest, start + letter * 2 + rest]
    if len(rest) > 1 and rest[0] != letter:
        typos.append(start + rest[0] + letter + rest[1:])
    if keys := _NEIGHBOURS.get(letter.lower()):
        key = keys[int(draw() * len(keys))]
        typos.append(start + (key.upper() if letter.isupper() else key) + rest)
    return typos[int(draw() * len(typos))]
