"""A variant is the project with another system in its place, as a baseline or a seed is."""

import re
from dataclasses import replace

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.yaml_nodes import Node
from oloproof_schema.systems.spec import SystemSpec

RUN_REFERENCE = re.compile(r"latest(~[0-9]+)?|[0-9a-f]{1,64}")


def leaves(node: Node, at: DataPath = ()) -> list[tuple[DataPath, Node]]:
    if not isinstance(node.value, dict):
        return [(at, node)]
    return [leaf for key, child in node.children.items() for leaf in leaves(child, (*at, key))]


def variant_of(config: Document, overrides: Node) -> Document:
    """Mappings merge key by key, so `config: {checkpoint: b.npz}` keeps the rest of `config`."""
    changed, system = replace(config), config.node(("system",))
    kind = next((key for key in SystemSpec.one_of if key in overrides.children), None)
    if system and kind and not config.get("system", kind):
        # Another kind of system has no use for this one's settings.
        changed.graft(("system",), Node({}, system.place))
    for at, leaf in leaves(overrides):
        changed.graft(("system", *at), leaf)
    return changed


def described_changes(overrides: Node) -> str:
    changes = ", ".join(f"{'.'.join(map(str, at))}={leaf.text or leaf.value}" for at, leaf in leaves(overrides))
    return changes or "the system as it is"
