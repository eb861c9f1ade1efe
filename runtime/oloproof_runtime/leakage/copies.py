"""This module finds the training rows that equal a case."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from operator import eq
from typing import Any

from oloproof_runtime.leakage.blocks import Subset
from oloproof_runtime.leakage.cases import Compared, SuiteFields
from oloproof_runtime.leakage.values import Form, Kind, is_prose, kind_of, leaves

_MOST_SIEVES = 3
"""After three telling fields, hardly a row is left to rule out."""
_LONG_TEXT = 200
"""Characters. From here, a look at a text's ends is cheaper than putting all of it in its compared form."""
_WHOLE_IN_FLOAT32 = 2**24


class CaseIndex:
    """The suite's distinct inputs, called entries, each with the cases that have it."""

    def __init__(self, suite: SuiteFields) -> None:
        self.forms = forms = suite.forms
        cases = defaultdict[tuple[Any, ...], list[int]](list)
        for case, key in enumerate(zip(*suite.columns, strict=True)):
            cases[key].append(case)
        self.blank = cases.pop((None,) * len(forms), []) if forms else list(range(len(suite.ids)))
        suite.refuse_if_left_out(self.blank)
        self.cases, self._values = list(cases.values()), list(cases)
        firsts = [members[0] for members in self.cases]
        self.columns = [list(map(column.__getitem__, firsts)) for column in suite.columns]
        self.kinds: list[set[Kind]] = []
        self.distinct: list[int] = []
        for column in self.columns:
            examples = dict(zip(map(type, column), column, strict=True)).values()
            self.kinds.append({kind_of(value) for value in examples if value is not None})
            self.distinct.append(len(set(column)))
        self.prose = [
            field
            for field, column in enumerate(self.columns)
            if self.kinds[field] & {"text", "lists"}
            and not forms[field].files
            and is_prose(column, self.distinct[field])
        ]
        self._keys: dict[int, Callable[[Sequence[Any]], Sequence[Any]]] = {}
        self._are_same: Callable[[Any, Any], bool] = eq
        for field in (field for field, column in enumerate(self.columns) if _can_lose_digits(column)):
            from oloproof_runtime.leakage.precision import Precision, are_same

            self._keys[field], self._are_same = Precision(self.columns[field]).keys, are_same
        keyed = [self._keyed(field, column) for field, column in enumerate(self.columns)]
        self._entries = defaultdict[tuple[Any, ...], list[int]](list)
        for entry, key in enumerate(zip(*keyed, strict=True)):
            self._entries[key].append(entry)
        self._sieves = [self._sieve(field, keyed[field]) for field in self._most_telling()]

    def _keyed(self, field: int, column: Sequence[Any]) -> Sequence[Any]:
        return self._keys[field](column) if field in self._keys else column

    def _most_telling(self) -> list[int]:
        def worth(field: int) -> tuple[bool, int]:
            return None not in self.columns[field], self.distinct[field]

        return sorted(range(len(self.columns)), key=worth, reverse=True)[:_MOST_SIEVES]

    def _sieve(self, field: int, keys: Sequence[Any]) -> tuple[int, bool, set[Any]]:
        is_long = set(map(type, keys)) == {str} and sum(map(len, keys)) > _LONG_TEXT * len(keys)
        if is_long and not self.forms[field].files and min(map(len, keys)) > _LONG_TEXT // 4:
            return field, True, set(map(partial(_ends, self.forms[field]), keys))
        return field, False, set(keys)

    def copies_in(self, block: Compared) -> Iterator[tuple[int, int]]:
        """Each row that equals an entry, with that entry. Most rows fall out at the first field."""
        rows: Subset = None
        for field, by_ends, known in self._sieves if len(self.columns) > 1 or self._sieves[0][1] else ():
            if by_ends:
                values: Any = map(partial(_ends, self.forms[field]), block.written(field, rows))
            else:
                values = self._keyed(field, block.column(field, rows))
            before = range(len(block)) if rows is None else rows
            rows = list(compress(before, map(known.__contains__, values)))
            if not rows:
                return
            if len(rows) == len(block):
                rows = None
                break
        columns = [block.column(field, rows) for field in range(len(self.columns))]
        keys = zip(*(self._keyed(field, column) for field, column in enumerate(columns)), strict=True)
        found = list(map(self._entries.get, keys))
        for at in compress(range(len(found)), found):
            for entry in found[at] or ():
                if all(map(self._are_same, self._values[entry], (column[at] for column in columns))):
                    yield at if rows is None else rows[at], entry


def _can_lose_digits(column: Sequence[Any]) -> bool:
    types = set(map(type, column))
    items = [item for value in column[:200] for item in leaves(value)] if types & {tuple, frozenset} else column
    return any(type(v) is float or (type(v) is int and abs(v) > _WHOLE_IN_FLOAT32) for v in items)


def _ends(form: Form, text: Any) -> Any:
    """The first and last words in their compared form, which cost little however long the text is."""
    if type(text) is not str:
        return None
    return form.value(" ".join([*text.split(None, 6)[:6], *text.rsplit(None, 6)[-6:]]))
