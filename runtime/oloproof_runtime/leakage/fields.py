"""This module works out which parts of a case's input are compared, and where a training row keeps them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

from oloproof_files.suite import CASE_KEYS
from oloproof_schema.errors import InputError, listed, suggest
from oloproof_schema.fields import ABSENT, pluck_all

Keys = tuple[str, ...]


@dataclass
class Field:
    keys: Keys
    """Its path in the input. Empty when the input is a single value."""
    sought: Keys
    """Its path in the training data."""
    values: list[Any]
    """One for each case, as written."""

    @property
    def name(self) -> str:
        return ".".join(self.keys) or "input"

    @property
    def sought_name(self) -> str:
        return ".".join(self.sought)


class Route(NamedTuple):
    keys: Keys
    inner: str = ""
    """A dotted path onward, through lists."""


def compared_fields(inputs: list[Any], wanted: Sequence[str]) -> list[Field]:
    everything = [Field(keys, keys or ("input",), values) for keys, values in _split(inputs, ())]
    chosen = {(field.keys, field.sought): field for name in wanted for field in _named(name, inputs, everything)}
    return list(chosen.values()) if wanted else everything


def _split(values: list[Any], keys: Keys) -> Iterator[tuple[Keys, list[Any]]]:
    if set(map(type, values)) - {type(None)} == {dict}:
        mappings = [value or {} for value in values]
        names = list(dict.fromkeys(name for mapping in mappings for name in mapping))
        # A mapping whose keys are data, such as word counts, stays one value.
        if len(names) <= 100 + 10 * sum(map(len, mappings)) // len(mappings):
            for name in names:
                yield from _split([mapping.get(name) for mapping in mappings], (*keys, name))
            return
    yield keys, values


def _named(option: str, inputs: list[Any], everything: list[Field]) -> list[Field]:
    names = [field.name for field in everything]
    name, _, column = (option, "", "") if option in names else option.partition("=")
    is_whole = len(everything) == 1 and not everything[0].keys
    by_last_name = [field.name for field in everything if field.keys[-1:] == (name,)]
    for path in (name, name.removeprefix("input."), *(by_last_name if len(by_last_name) == 1 else ())):
        values = pluck_all(inputs, path) if not is_whole or not isinstance(inputs[0], str) else [ABSENT]
        if path and any(value is not ABSENT for value in values):
            own = next((field.keys for field in everything if field.name == path), tuple(path.split(".")))
            sought = tuple(column.split(".")) if column else own
            parts = _split([None if value is ABSENT else value for value in values], ())
            return [Field((*own, *keys), (*sought, *keys), part) for keys, part in parts]
    if is_whole and name:
        # An input that is one value has no keys, so the name can only be the training data's.
        return [Field((), tuple((column or name).split(".")), inputs)]
    if by_last_name:
        raise InputError(f"the field `{name}` could be any of {listed(by_last_name)}", "give its whole path")
    last_names = (field.keys[-1] for field in everything if field.keys)
    raise InputError(f"no case has `{name}` in its input", suggest(name, [*names, *last_names]))


def paths_of(row: dict[str, Any], prefix: Keys = ()) -> list[Keys]:
    paths = []
    for key, value in row.items():
        paths.append((*prefix, key))
        if type(value) is dict:
            paths += paths_of(value, (*prefix, key))
    return paths


def holds_cases(paths: Sequence[Keys]) -> bool:
    return any(len(path) > 1 and path[0] == "input" for path in paths)


def locate(fields: Sequence[Field], paths: Sequence[Keys]) -> list[Route | None]:
    """Where a row with these paths keeps each field: by its path, else by its last name. Doubt is an InputError."""
    is_case = any(path[0].partition(".")[0] == "input" for path in paths)
    by_last_name = defaultdict[str, list[tuple[Keys, list[str]]]](list)
    for path in paths:
        names = ".".join(path).split(".")
        if not (is_case and names[0] == "expected"):
            by_last_name[names[-1].lower()].append((path, names))
    found = [_best(field.sought, by_last_name) or _through_list(field.sought, by_last_name) for field in fields]
    is_bare_case = ("input",) in paths and not holds_cases(paths) and all(path[0] in CASE_KEYS for path in paths)
    if found == [None] and is_bare_case and fields[0].sought == fields[0].keys:
        return [Route(("input",))]
    # A column serves the one field that fits it best, or else none.
    claims = defaultdict[Route, list[tuple[int, ...]]](list)
    for match in filter(None, found):
        claims[match[1]].append(match[0])
    return [match[1] if match and sum(fit >= match[0] for fit in claims[match[1]]) == 1 else None for match in found]


_Match = tuple[tuple[int, ...], Route]


def _best(sought: Keys, by_last_name: dict[str, list[tuple[Keys, list[str]]]]) -> _Match | None:
    names = ".".join(sought).split(".")
    matches = []
    for path, theirs in by_last_name.get(names[-1].lower(), ()):
        pairs = zip(reversed(names), reversed(theirs), strict=False)
        shared = len(list(takewhile(lambda pair: pair[0].lower() == pair[1].lower(), pairs)))
        if shared > sought[-1].count("."):
            by_path = 2 if theirs == ["input", *names] else 1 if theirs == names else 0
            fit = (by_path, shared, theirs[0] == "input", theirs[-1] == names[-1], shared == len(theirs))
            matches.append((fit, Route(path)))
    best = max(matches, default=None)
    if best and len(tied := [".".join(route.keys) for fit, route in matches if fit == best[0]]) > 1:
        name = ".".join(sought)
        raise InputError(f"`{name}` could be any of {listed(tied)}", f"choose with `--field {name}={tied[0]}`")
    return best


def _through_list(sought: Keys, by_last_name: dict[str, list[tuple[Keys, list[str]]]]) -> _Match | None:
    head = tuple(takewhile(lambda key: not key.removeprefix("-").isdecimal(), sought))
    match = _best(head, by_last_name) if head and head != sought else None
    return match and (match[0], Route(match[1].keys, ".".join(sought[len(head) :])))
