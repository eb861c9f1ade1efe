"""This module reads YAML 1.2 as plain values that remember where they were written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from oloproof_schema import limits
from oloproof_schema.errors import Diagnostic, InputError, Place, suggest

_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,300})|0o[0-7]{1,300}|0x[0-9a-fA-F]{1,300}")
_FLOAT = re.compile(r"[-+]?(?!0[0-9]+$)(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF|nan|NaN|NAN)")
_SYNTAX_HINTS = {
    "'\\t'": "indent with spaces, not tabs",
    "mapping values are not allowed": "check the indentation, and quote text that holds `: `",
    "unknown escape": "use single quotes around text with backslashes",
    "but got '{'": 'quote a variable inside braces, as "${NAME}"',
    "expected ',' or": "close the bracket, or quote text that holds `,`, `:` or brackets",
    "end of stream": "close the quote or bracket",
}


@dataclass
class Node:
    """An alias shares its anchor's node, so `size` and `depth` count what the document expands to."""

    value: Any
    place: Place
    text: str | None = None
    """A scalar as it was written."""
    children: dict[Any, "Node"] = field(default_factory=dict)
    keys: dict[Any, Place] = field(default_factory=dict)
    size: int = 1
    depth: int = 0

    def adopt(self, key: Any, child: "Node", key_place: Place) -> None:
        self.children[key], self.keys[key] = child, key_place
        if isinstance(self.value, list) and key == len(self.value):
            self.value.append(child.value)
        else:
            self.value[key] = child.value
        self.size += child.size
        self.depth = max(self.depth, child.depth + 1)
        if self.size > limits.SPEC_NODES:
            message = f"the spec is over the limit of {limits.SPEC_NODES:,} nodes once its aliases are expanded"
            raise InputError(message, place=self.place)
        _check_depth(self.depth, self.place)

    def with_child(self, key: Any, child: "Node", key_place: Place) -> "Node":
        changed = replace(self, value=self.value.copy(), children=dict(self.children), keys=dict(self.keys))
        changed.adopt(key, child, key_place)
        return changed


def _check_depth(depth: int, place: Place) -> None:
    if depth > limits.NESTING:
        raise InputError(f"nesting is over the limit of {limits.NESTING}", place=place)


def parse_yaml(text: str, name: str, problems: list[Diagnostic]) -> Node:
    """Adds to `problems` what it can read past, and raises InputError for what it cannot."""
    builder = _Builder(name, text.split("\n"), YAML(typ="safe", pure=True).parse(text), problems)
    try:
        return builder.document()
    except MarkedYAMLError as error:
        problem = str(error.problem)
        hint = next((hint for clue, hint in _SYNTAX_HINTS.items() if clue in problem), "check the indentation")
        unclosed = error.context_mark and ("stream" in problem or "simple key" in str(error.context))
        place = builder.place(error.context_mark if unclosed else error.problem_mark)
        raise InputError(f"invalid YAML: {problem}", hint, place) from None
    except ReaderError as error:
        place = Place(name, text.count("\n", 0, error.position) + 1)
        raise InputError(f"invalid YAML: control character U+{error.character:04X}", "save as UTF-8", place) from None
    except (AssertionError, ValueError, OverflowError) as error:
        raise InputError(f"invalid YAML: {error}", place=Place(name)) from None


@dataclass
class _Builder:
    name: str
    lines: list[str]
    stream: Iterator[Any]
    problems: list[Diagnostic]
    anchors: dict[str, Node] = field(default_factory=dict)

    def place(self, start: Any, end: Any = None) -> Place:
        source = self.lines[start.line] if start.line < len(self.lines) else ""
        width = end.column - start.column if end and end.line == start.line else 1
        return Place(self.name, start.line + 1, start.column + 1, max(width, 1), source)

    def document(self) -> Node:
        documents = [self.node(next(self.stream), 1) for e in self.stream if isinstance(e, events.DocumentStartEvent)]
        filled = [document for document in documents if document.value is not None]
        if len(filled) > 1:
            raise InputError("the file holds a second YAML document", "remove the `---`", filled[1].place)
        return filled[0] if filled else Node(None, Place(self.name, 1, 1, 1, self.lines[0]))

    def node(self, event: Any, depth: int) -> Node:
        place = self.place(event.start_mark, event.end_mark)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                raise InputError(f"unknown alias `*{event.anchor}`", suggest(event.anchor, self.anchors), place)
            return self.anchors[event.anchor]
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            self.problems.append(Diagnostic(f"the tag `{event.tag}` is not supported", place, "remove it"))
        if isinstance(event, events.ScalarEvent):
            # A pair of escaped surrogates, as JSON writes an emoji, becomes one character.
            text = event.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            node = Node(text if event.style or event.tag else self.scalar(text, place), place, text)
        else:
            _check_depth(depth, place)
            is_list = isinstance(event, events.SequenceStartEvent)
            node = self.sequence(place, depth) if is_list else self.mapping(place, depth)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def scalar(self, text: str, place: Place) -> Any:
        """YAML's core schema, except that a code such as 00123 stays text."""
        if text in _WORDS:
            return _WORDS[text]
        if _INTEGER.fullmatch(text):
            return int(text, 0)
        if _FLOAT.fullmatch(text) and isfinite(float(text)):
            return float(text)
        if _NOT_FINITE.fullmatch(text):
            self.problems.append(Diagnostic(f"`{text}` is not a finite number", place, "write a number, or quote it"))
        return text

    def items(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield self.node(event, depth + 1)

    def sequence(self, place: Place, depth: int) -> Node:
        node = Node([], place)
        for index, child in enumerate(self.items(depth)):
            node.adopt(index, child, child.place)
        return node

    def mapping(self, place: Place, depth: int) -> Node:
        node, merged = Node({}, place), list[Node]()
        items = self.items(depth)
        for key, child in zip(items, items, strict=True):
            if key.text is None:
                self.problems.append(Diagnostic("a key must be text", key.place, "quote text that starts with `{`"))
            elif key.text == "<<":
                merged += child.children.values() if isinstance(child.value, list) else [child]
            elif key.text in node.keys:
                message = f"`{key.text}` is given twice, on line {node.keys[key.text].line} and line {key.place.line}"
                self.problems.append(Diagnostic(message, key.place, "keep one of them"))
            else:
                node.adopt(key.text, child, key.place)
        for source in merged:
            if not isinstance(source.value, dict):
                self.problems.append(Diagnostic("`<<` merges only mappings", source.place))
                continue
            for name, child in source.children.items():
                if name not in node.children:
                    node.adopt(name, child, source.keys[name])
        return node
