"""A chat is a list of messages, which a person reads as turns."""

from typing import Any

from oloproof_schema.fields import as_text


def turns_of(value: Any) -> list[tuple[str, str]]:
    """Each message's role and text, or none if the value is no chat. What is not text stays as JSON."""
    is_chat = type(value) is list and all(type(each) is dict and type(each.get("role")) is str for each in value)
    return [(message["role"], _text(message)) for message in value] if is_chat else []


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    parts = content if type(content) is list else [] if content is None else [content]
    lines = [part["text"] if type(part) is dict and set(part) == {"type", "text"} else part for part in parts]
    lines += [f"{key}: {as_text(value)}" for key, value in message.items() if key not in ("role", "content")]
    return "\n".join(map(as_text, lines))
