"""How alike two answers are."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from oloproof_schema.tokenising import UNSPACED, WORD, tokens

Matrix = NDArray[np.float64]
Measure = Callable[[Sequence[str], Sequence[str]], Matrix]
"""The similarity of each text of the first list to each of the second."""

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
    parts = ["\t", *tokens(normalize("NFC", text)), "\n"]
    pairs = list(map(" ".join, pairwise(parts)))
    return frozenset([*parts[1:-1], *pairs, *map(" ".join, zip(pairs, parts[2:], strict=False))])


def ngram_kernel(texts: Sequence[str]) -> Matrix:
    """The cosines between the texts' sets of 1- to 3-grams. Letter case and punctuation count."""
    sets = list(map(_ngrams, texts))
    shared = np.zeros((len(sets), len(sets)))
    for index, one in enumerate(sets):
        shared[index, :index] = [len(one & other) for other in sets[:index]]
    sizes = np.array(list(map(len, sets)), dtype=float)
    kernel: Matrix = (shared + shared.T + np.diag(sizes)) / np.sqrt(np.outer(sizes, sizes))
    return kernel
