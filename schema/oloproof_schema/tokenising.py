"""This module splits text into words, in any script.

Similarity, the drift test and word diffs all split it this way.
"""

import re

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han are written without spaces, so each character stands alone.
UNSPACED = (
    "\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u1049\u1780-\u17d3\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
# `\w` leaves out combining marks, which would cut Hindi or pointed Arabic words into pieces.
_MARKS = "\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0df3"
WORD = rf"(?:[^\W{UNSPACED}]+|[{_MARKS}]+)++"

tokens = re.compile(rf"{WORD}|\S").findall
"""Each word, each character of an unspaced script, and each punctuation mark or symbol."""
spaced_tokens = re.compile(rf"(?:{WORD}|\S)\s*|\s+").findall
"""The same with the white space after each, so that they join up to the text."""
