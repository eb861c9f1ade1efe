"""This module puts pydantic's errors in a spec author's words, at paths that exist in the YAML."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from oloproof_compiler.yaml_nodes import Node
from oloproof_schema.base import CALLABLE_PATTERN, NAME_PATTERN, VARIABLE_PATTERN, Model
from oloproof_schema.errors import closest, suggest
from oloproof_schema.fields import as_text

_WANTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "`true` or `false`",
    "list_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
    "model_attributes_type": "a mapping",
}
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
_PATTERNS = {
    NAME_PATTERN: "use letters, digits, `_`, `-` and `.`",
    CALLABLE_PATTERN: "write `module:function`, such as `app:predict` for app.py",
    VARIABLE_PATTERN: "write the name of an environment variable, not its value",
}

Explanation = tuple[tuple[str | int, ...], str, str | None, bool]
"""The path, the message, a hint, and whether to point at the key."""


def explain(failure: ValidationError, model: type[Model], root: Node) -> Iterator[Explanation]:
    located = [(error, *_locate(error["loc"], model, root)) for error in failure.errors()]
    # A misspelt key is one mistake, though pydantic also finds the right key missing.
    misspelt = {
        (*at[:-1], closest(str(at[-1]), fields)) for error, at, fields in located if error["type"] == "extra_forbidden"
    }
    for error, at, fields in located:
        name = next((f"`{key}`" for key in reversed(at) if isinstance(key, str)), "the spec")
        if error["type"] == "extra_forbidden":
            yield at, f"unknown key {name}", suggest(str(at[-1]), fields), True
        elif error["type"] == "missing":
            if at not in misspelt:
                described = fields[str(at[-1])].description if at[-1] in fields else None
                yield at, f"{name} is missing", described and f"add it: {described[0].lower()}{described[1:]}", False
        elif error["type"].startswith("union_tag"):
            yield _explain_tag(error, at)
        else:
            yield at, *_explain_value(error, name), False


def _models_in(annotation: Any) -> list[type[Model]]:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Model):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]


def _has_tag(model: type[Model], tag: Any) -> bool:
    annotations = [model.model_fields[key].annotation for key in ("type", "kind") if key in model.model_fields]
    return any(get_origin(annotation) is Literal and tag in get_args(annotation) for annotation in annotations)


def _locate(
    location: tuple[str | int, ...], model: type[Model], root: Node
) -> tuple[tuple[str | int, ...], dict[str, FieldInfo]]:
    """The path without the union tags that pydantic adds, and the keys allowed beside its last one."""
    at: list[str | int] = []
    models, node = [model], root
    fields: dict[str, FieldInfo] = {}
    for index, key in enumerate(location):
        if len(models) > 1 and (tagged := [candidate for candidate in models if _has_tag(candidate, key)]):
            models = tagged[:1]
        elif key in node.children or (index == len(location) - 1 and not str(key).startswith("<")):
            fields = {info.alias or name: info for each in models for name, info in each.model_fields.items()}
            at.append(key)
            node = node.children.get(key, node)
            if key in fields and len(models) == 1:
                models = _models_in(fields[str(key)].annotation)
    return tuple(at), fields


def _choices(listing: str) -> list[str]:
    return listing.split("'")[1::2] or [listing]


def _explain_tag(error: ErrorDetails, at: tuple[str | int, ...]) -> Explanation:
    context = error["ctx"]
    key = "type" if context["discriminator"] == "'type'" else "kind"
    if error["type"] == "union_tag_invalid":
        hint = suggest(context["tag"], _choices(context["expected_tags"]))
        return (*at, key), f"unknown {key} `{context['tag']}`", hint, False
    if isinstance(error["input"], dict) and (typo := closest(key, error["input"])) not in (None, key):
        return (*at, str(typo)), f"unknown key `{typo}`", f"did you mean `{key}`?", True
    return at, f"`{key}` is missing", f"add `{key}` to say what this is", False


def _explain_value(error: ErrorDetails, name: str) -> tuple[str, str | None]:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if kind in _WANTED:
        return f"{name} must be {_WANTED[kind]}, not {_describe(value)}", _retype_hint(kind, value)
    if kind == "literal_error" and value == context["expected"]:
        return f"{name} must be a number, not text", "remove the quotes"
    if kind == "literal_error":
        return f"{name} cannot be {_describe(value)}", suggest(as_text(value), _choices(context["expected"]))
    if bound := next((key for key in _BOUNDS if key in context), None):
        is_percent = bound in ("lt", "le") and context[bound] <= 1 < value <= 100
        hint = f"write {value:g}% as `{value / 100:g}`" if is_percent else None
        return f"{name} must be {_BOUNDS[bound]} {context[bound]:g}", hint
    if kind == "string_pattern_mismatch":
        return f"{name} is not in the right form", _PATTERNS.get(context["pattern"])
    if kind in ("too_short", "string_too_short") and context["min_length"] == 1:
        return f"{name} is empty", "it needs at least one entry" if kind == "too_short" else None
    if kind == "one_of":
        return f"{name}: {error['msg']}", "give exactly one"
    return f"{name}: {error['msg'].removeprefix('Value error, ')}", None


def _describe(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    if value is None:
        return "empty"
    return f"the text `{value[:60]}`" if isinstance(value, str) else f"`{as_text(value)}`"


def _retype_hint(kind: str, value: Any) -> str | None:
    if value is None:
        return "give it a value, or remove the key"
    if kind == "string_type" and not isinstance(value, dict | list):
        return "put it in quotes"
    if kind in ("int_type", "float_type") and isinstance(value, str):
        return "write a plain number such as 0.8, without quotes, `%` or a comma"
    if kind == "bool_type":
        return "in YAML 1.2, `yes`, `no`, `on` and `off` are text"
    return "write it as `[item]`, or start each line with `- `" if kind == "list_type" else None
