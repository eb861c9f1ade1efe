"""This module measures how alike two answers are."""

import re
from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import pairwise
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from oloproof_schema.tokenising import UNSPACED, WORD, tokens

Matrix = NDArray[np.float64]
Measure = Callable[[Sequence[str], Sequence[str]], Matrix]
"""The similarity of each text of the first list to each of the second."""

_DIMENSIONS = 32
_words = re.compile(WORD).findall
_unspaced_runs = re.compile(f"[{UNSPACED}]+").findall


def _vocabulary(text: str) -> set[str]:
    """Where a script has no spaces, pairs of characters stand in for words. A text without words has its symbols."""
    text = normalize("NFKC", text).casefold()
    runs = [] if text.isascii() else _unspaced_runs(text)
    pairs = {run[start : start + 2] for run in runs for start in range(max(len(run) - 1, 1))}
    return {*_words(text), *pairs} or set(tokens(text))


def jaccard(left: Sequence[str], right: Sequence[str]) -> Matrix:
    def overlap(one: set[str], other: set[str]) -> float:
        shared = len(one & other)
        return shared / (len(one) + len(other) - shared) if one or other else 1

    rows, columns = list(map(_vocabulary, left)), list(map(_vocabulary, right))
    return np.array([[overlap(row, column) for column in columns] for row in rows], dtype=float)


def cosine_of(vectors: dict[str, Matrix]) -> Measure:
    """Takes unit vectors by text. A blank text has none, and is like no other."""

    def measure(left: Sequence[str], right: Sequence[str]) -> Matrix:
        def cosine(one: str, other: str) -> float:
            if one in vectors and other in vectors and one != other:
                return float(vectors[one] @ vectors[other])
            return one.strip() == other.strip()

        return np.array([[cosine(row, column) for column in right] for row in left], dtype=float).clip(-1, 1)

    return measure


def _ngrams(text: str) -> frozenset[str]:
    # No token holds white space, so the start and end marks and the joints cannot be mistaken for one.
    parts = ["\t"]
    for line in normalize("NFC", text).strip().splitlines():
        # Line breaks and indentation are the meaning of code and YAML.
        parts += [f"\r{len(line) - len(line.lstrip())}"] * (len(parts) > 1) + tokens(line)
    parts.append("\n")
    pairs = list(map(" ".join, pairwise(parts)))
    return frozenset([*parts[1:-1], *pairs, *map(" ".join, zip(pairs, parts[2:], strict=False))])


def ngram_kernel(texts: Sequence[str]) -> Matrix:
    """The cosines between the texts' sets of 1- to 3-grams. Letter case, punctuation and line breaks count."""
    sets = list(map(_ngrams, texts))
    shared = np.zeros((len(sets), len(sets)))
    for index, one in enumerate(sets):
        shared[index, :index] = [len(one & other) for other in sets[:index]]
    sizes = np.array(list(map(len, sets)), dtype=float)
    kernel: Matrix = (shared + shared.T + np.diag(sizes)) / np.sqrt(np.outer(sizes, sizes))
    return kernel


def places_of(answers: Sequence[str], baseline: Sequence[str]) -> list[list[float]]:
    """Points that lie about as far apart as the answers do under `ngram_kernel`, and from which none can be read.

    The baseline only keys the hash. Directions taken from its answers would set those apart from all later ones.
    """
    key = blake2b("\0".join(sorted(baseline)).encode(errors="replace")).digest()

    def place(text: str) -> list[float]:
        grams = _ngrams(text)
        hashes = (blake2b(gram.encode(errors="replace"), digest_size=_DIMENSIONS // 8, key=key) for gram in grams)
        signs = np.unpackbits(np.frombuffer(b"".join(each.digest() for each in hashes), np.uint8)) * 2.0 - 1
        point: list[float] = (
            (signs.reshape(-1, _DIMENSIONS).sum(axis=0) / (len(grams) * _DIMENSIONS) ** 0.5).round(2).tolist()
        )
        return point

    places = {answer: place(answer) for answer in set(answers)}
    return [places[answer] for answer in answers]
