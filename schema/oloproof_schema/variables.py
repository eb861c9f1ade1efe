"""This module defines `${NAME}` references, which stay unresolved until a call is made."""

import re
from typing import Any

REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_SECRET_NAME = re.compile(
    r"(?:^|[_-])(?:(?:api)?key|token|secret|password|passwd|credentials?|authorization|cookie)$", re.IGNORECASE
)


def variables_in(value: Any) -> list[str]:
    if isinstance(value, str):
        return REFERENCE.findall(value)
    if isinstance(value, dict):
        return variables_in(list(value.values()))
    if isinstance(value, list):
        return [name for item in value for name in variables_in(item)]
    return []


def sounds_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None
