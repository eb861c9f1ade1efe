"""Writes reference.md from the specs' JSON Schemas: python docs/make_reference.py"""

import json
from pathlib import Path

from oloproof_schema.json_schemas import SPECS, json_schema

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """\
# Spec reference

Every key of every spec. [Specs](specs.md) explains how the files fit together. This page is generated from the
JSON Schemas by `python docs/make_reference.py`, so edit the descriptions in `schema/oloproof_schema/`.
"""
WORDS = {"string": "text", "boolean": "true or false", "object": "mapping", "array": "list"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def title(name):
    return name.removesuffix("Spec")


def referenced(schema):
    """The names of the definitions that a schema uses, in the order of its keys."""
    if isinstance(schema, dict) and "$ref" in schema:
        yield schema["$ref"].rpartition("/")[2]
    elif isinstance(schema, dict | list):
        for item in schema.values() if isinstance(schema, dict) else schema:
            yield from referenced(item)


def value_of(schema):
    if "$ref" in schema:
        name = title(next(referenced(schema)))
        return f"[{name}](#{name.lower()})"
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(dict.fromkeys(value_of(choice) for choice in choices if choice.get("type") != "null"))
    if "const" in schema or "enum" in schema:
        return " or ".join(f"`{value}`" for value in schema.get("enum") or [schema["const"]])
    if isinstance(kind := schema.get("type", "any value"), list):
        return " or ".join(WORDS.get(each, each) for each in kind)
    if isinstance(inner := schema.get("items") or schema.get("additionalProperties"), dict):
        return f"{WORDS[kind]} of {value_of(inner)}"
    bounds = " and ".join(f"{sign} {schema[key]:g}" for key, sign in BOUNDS.items() if key in schema)
    return f"{WORDS.get(kind, kind)} {bounds}".strip()


def default_of(key, model):
    if key in model.get("required", ()):
        return "required"
    default = model["properties"][key].get("default")
    return "" if default in (None, [], {}) else f"`{default if isinstance(default, str) else json.dumps(default)}`"


def section(heading, model, definitions):
    lines = [heading, "", model["description"]]
    exclusive = [choice["required"][0] for choice in model.get("oneOf", ())]
    if not all(f"`{key}`" in model["description"] for key in exclusive):
        lines[-1] += f" Give exactly one of {', '.join(f'`{key}`' for key in exclusive)}."
    lines += ["", "| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    for key, schema in sorted(model["properties"].items(), key=lambda item: item[0] not in ("type", "kind")):
        # A key's description is left out of the schema when its definition has the same one.
        meaning = schema.get("description") or definitions[next(referenced(schema))]["description"]
        cells = (f"`{key}`", value_of(schema), default_of(key, model), meaning)
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def sections_under(model, definitions, shown):
    for name in referenced(model["properties"]):
        if name not in shown:
            shown.add(name)
            yield section(f"### {title(name)}", definitions[name], definitions)
            yield from sections_under(definitions[name], definitions, shown)


def reference():
    parts, shown = [INTRODUCTION, "".join(f"- [{name}.yaml](#{name}yaml)\n" for name in SPECS)], set()
    for name, model in SPECS.items():
        schema = json_schema(model)
        definitions = schema["$defs"]
        parts += [section(f"## {name}.yaml", schema, definitions), *sections_under(schema, definitions, shown)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
