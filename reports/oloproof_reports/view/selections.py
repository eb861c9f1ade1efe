"""This module makes links from a number to the very cases that it counts, as a filtered view of a list."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import accumulate

from oloproof_reports.view.blocks import Block, Inline, Link, Listing
from oloproof_schema.canonical import digest_bytes
from oloproof_schema.release.verdict import Decision, Measurement

_WORD = re.compile(r"[\w-]{1,32}", re.ASCII)
UNLEAKED = "unleaked"


@lru_cache(maxsize=4096)
def tag(*parts: str) -> str:
    """Each part narrows the one before. Any text may be a part."""
    return ".".join(part if _WORD.fullmatch(part) else _spelled(part) for part in parts)


def _spelled(text: str) -> str:
    return "-".join([*_WORD.findall(text[-16:]), digest_bytes(text.encode())[:8]])


def score_tag(metric: str, word: str, *cause: str) -> str:
    """`word` is one of a tally's."""
    is_outcome = word not in ("observed", "missing", "excluded")
    return tag("score", metric, *["observed"] * is_outcome, word, *cause)


class Selections:
    """The views of one list. It checks each count against the list, so a link never leads to other cases.

    That leaves a number unlinked wherever the list cannot tell its cases apart, as without content.
    """

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        parts = [block for block in blocks if isinstance(block, Listing)]
        self._path, self._is_whole = (parts[0].paths[0], not parts[0].left_out) if parts else ("", True)
        self._keys = {option: each.key for part in parts[:1] for each in part.filters for option, _ in each.options}
        self._kinds = Counter(row.tags for part in parts for row in part.table.rows)

    @cached_property
    def _kinds_by_option(self) -> dict[str, set[str]]:
        by_tag, by_option = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
        for kind in self._kinds:
            for each in kind.split():
                by_tag[each].add(kind)
        for each, kinds in by_tag.items():
            for option in accumulate(each.split("."), "{}.{}".format):
                by_option[option] |= kinds
        return by_option

    def tags_of(self, measured: Measurement, word: str, within: str | None = None) -> list[str]:
        """Those of the cases that one word of its tally counts. `within` is the scope of a gap that has this slice."""
        rule = measured if isinstance(measured, Decision) else None
        own = tag("pair", measured.metric, word) if rule and rule.compares else score_tag(measured.metric, word)
        places = {"scope": measured.scope} if rule else {"slice": measured.scope, "scope": within}
        # Leaked cases leave every interval, but a count of failures keeps them.
        leaves_out = UNLEAKED in self._keys and not (rule and rule.kind == "observed_count")
        return [own, *(tag(kind, name) for kind, name in places.items() if name), *[UNLEAKED] * leaves_out]

    def listed(self, *tags: str) -> int:
        """How many rows have all of these."""
        if not all(each in self._keys for each in tags):
            return 0
        return sum(map(self._kinds.__getitem__, set.intersection(*(self._kinds_by_option[each] for each in tags))))

    def link(self, label: Inline, *tags: str) -> Link | None:
        """None if no row has them."""
        return Link(label, self._path, self._view(tags)) if self.listed(*tags) else None

    def counting(self, label: Inline, count: int, *tags: str) -> Inline:
        listed = self.listed(*tags)
        if not listed or listed > count or (listed < count and self._is_whole):
            return label
        return Link(label, self._path, self._view(tags) + f"&of={count}" * (listed < count), is_count=True)

    def number(self, count: int, *tags: str) -> Inline:
        return self.counting(f"{count:,}", count, *tags)

    def _view(self, tags: Iterable[str]) -> str:
        return "&".join(f"{self._keys[each]}={each}" for each in tags)


NO_LIST = Selections()
