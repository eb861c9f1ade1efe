"""A document is a spec file. Checks name a path into its data, and this turns the path into a place."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError

from oloproof_compiler.validation_messages import explain
from oloproof_compiler.yaml_nodes import Node, parse_yaml
from oloproof_schema.base import Model
from oloproof_schema.errors import Diagnostic, InputError, Place

M = TypeVar("M", bound=Model)
DataPath = tuple[str | int, ...]


@dataclass
class Document:
    path: Path
    root: Node
    problems: list[Diagnostic]
    written: Node | None = None
    """The root as the file has it, once `--set` has changed that."""

    def node(self, at: DataPath) -> Node | None:
        node: Node | None = self.root
        for key in at:
            node = node.children.get(key) if node else None
        return node

    def get(self, *at: str | int) -> Any:
        """The raw value, or None. Cross-checks read raw values so that they also run on invalid specs."""
        node = self.node(at)
        return node.value if node else None

    def indices(self, *at: str | int) -> range:
        value = self.get(*at)
        return range(len(value) if isinstance(value, list) else 0)

    def place(self, at: DataPath, key: bool = False) -> Place:
        """A scalar's own place, a block's key, or the nearest enclosing place for something absent."""
        node, parent = self.node(at), self.node(at[:-1])
        if not at:
            return self.root.place
        if node is None or parent is None:
            return self.place(at[:-1])
        return node.place if node.text and not key else parent.keys[at[-1]]

    def report(
        self,
        at: DataPath,
        message: str,
        hint: str | None = None,
        *,
        key: bool = False,
        severity: Literal["error", "warning"] = "error",
    ) -> None:
        self.problems.append(Diagnostic(message, self.place(at, key), hint, severity))

    def validate(self, model: type[M]) -> M | None:
        try:
            return model.model_validate(self.root.value)
        except ValidationError as failure:
            for at, message, hint, key in explain(failure, model, self.root):
                self.report(at, message, hint, key=key)
            return None

    def salvage(self, annotation: Any, *at: str | int) -> Any:
        """One part of an invalid document, or None if that part is at fault too."""
        try:
            return TypeAdapter(annotation).validate_python(self.get(*at), strict=True)
        except ValidationError:
            return None

    def keep_as_written(self, *at: str | int) -> None:
        """Makes `version: 1.10` the text "1.10", not the number 1.1."""
        node = self.node(at)
        if node and type(node.value) in (int, float):
            self.graft(at, replace(node, value=node.text))

    def graft(self, at: DataPath, node: Node) -> None:
        """Sets a value. Aliases of the nodes on the way keep what they had."""
        self.root = _grafted(self.root, at, node)

    def override(self, assignment: str) -> None:
        """Applies `--set KEY=VALUE`."""
        dotted, equals, text = assignment.partition("=")
        place = Place("--set", 1, 1, len(assignment), assignment)
        if not equals or not dotted:
            raise InputError("expected KEY=VALUE", "for example `system.config.checkpoint=b.npz`", place)
        node = parse_yaml(text, "--set", self.problems)
        self.written = self.written or self.root
        self.graft(tuple(dotted.split(".")), replace(node, place=place))


def _grafted(parent: Node | None, at: DataPath, node: Node) -> Node:
    if not at:
        return node
    key = at[0]
    if parent and isinstance(parent.value, list):
        if not str(key).isdecimal() or int(key) >= len(parent.value):
            raise InputError(f"the list has no item `{key}`", "items count from 0", node.place)
        key = int(key)
    elif parent is None or not isinstance(parent.value, dict):
        parent = Node({}, node.place)
    return parent.with_child(key, _grafted(parent.children.get(key), at[1:], node), parent.keys.get(key, node.place))
