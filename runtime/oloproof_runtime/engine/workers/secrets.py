"""This module resolves `${NAME}` at the last moment, and blanks secrets out of what comes back."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from oloproof_schema.canonical import decode, encode
from oloproof_schema.errors import InputError
from oloproof_schema.variables import REFERENCE, sounds_secret

# A shorter value, such as the dummy key "ollama", could be an ordinary word of an output.
_SHORTEST_IN_OUTPUTS = 8
_SHORTEST_IN_ERRORS = 4
_IN_ADDRESS = re.compile(r"://[^/\s:@]*:([^/\s@]{8,})@")


def require(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise InputError(f"the environment variable {name} is not set", f"set it with `export {name}=...`")
    return value


def resolve(value: Any) -> Any:
    return _map_text(value, lambda text: REFERENCE.sub(lambda found: require(found[1]), text))


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def unnamed_secrets() -> list[str]:
    return [name for name, value in os.environ.items() if sounds_secret(name) and len(value) >= 12]


class Redactor:
    """Covers the named variables and any other that is called a key or token, since user code reads those itself."""

    def __init__(self, names: Iterable[str]) -> None:
        values = {os.environ.get(name, "").strip(): name for name in (*unnamed_secrets(), *names)}
        values |= {
            found[1]: f"{name}_PASSWORD" for name, value in os.environ.items() if (found := _IN_ADDRESS.search(value))
        }
        forms = {
            form: f"${{{name}}}"
            for value, name in values.items()
            if len(value) >= _SHORTEST_IN_ERRORS
            for form in (value, value.replace("/", "\\/"), quote(value, safe=""), quote(value), quote_plus(value))
        }
        self._forms = dict(sorted(forms.items(), key=lambda item: -len(item[0])))
        self._encoded = [encode(form)[1:-1] for form in forms if len(form) >= _SHORTEST_IN_OUTPUTS]

    def text(self, text: str, shortest: int = _SHORTEST_IN_ERRORS) -> str:
        for form, name in self._forms.items():
            if len(form) >= shortest:
                text = text.replace(form, name)
        return text

    def blank_out(self, lines: list[bytes]) -> dict[int, bytes]:
        """Changes the lines in place, and gives back those that it changed, as they were."""
        joined = b"".join(lines) if self._encoded else b""
        found = [form for form in self._encoded if form in joined]
        held = {row: line for row, line in enumerate(lines) if any(form in line for form in found)} if found else {}
        for row, line in held.items():
            lines[row] = encode(_map_text(decode(line), lambda text: self.text(text, _SHORTEST_IN_OUTPUTS)))
        return held
