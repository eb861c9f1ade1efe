"""This module turns what user code returns or raises into JSON."""

import traceback
from collections import Counter
from contextvars import ContextVar
from typing import Any

import msgspec

from oloproof_runtime.engine.workers.messages import CallFailure, call_error
from oloproof_runtime.engine.workers.secrets import Redactor
from oloproof_schema import limits
from oloproof_schema.canonical import decode
from oloproof_schema.fields import could_nest_too_deep, nests_too_deep

tokens: Counter[str] = Counter()
"""What the worker has yet to send on."""
tokens_of_call: ContextVar[int | None] = ContextVar("tokens_of_call", default=None)

_OUR_FRAMES = ("oloproof_runtime", "<frozen importlib", "importlib/__init__")


def spend(kind: str, count: int) -> None:
    """Callees report their `prompt_tokens` and `completion_tokens`."""
    tokens[kind] += count
    tokens_of_call.set((tokens_of_call.get() or 0) + count)


def _to_builtin(value: Any) -> Any:
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        return value.to_dict("records")
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    for builtin in (str, int, float):
        if isinstance(value, builtin):
            return builtin(value)
    raise CallFailure("bad_output", type(value).__name__, f"a {type(value).__name__} cannot be stored as JSON")


encode_output = msgspec.json.Encoder(enc_hook=_to_builtin).encode


def oversized(lines: list[bytes]) -> dict[int, CallFailure]:
    if max(map(len, lines), default=0) <= 2 * limits.NESTING:
        return {}
    failures = {}
    for index, line in enumerate(lines):
        if len(line) > limits.RECORD_BYTES:
            failures[index] = f"the output is over the limit of {limits.RECORD_BYTES // 10**6} MB"
        elif could_nest_too_deep(line) and nests_too_deep(decode(line)):
            failures[index] = f"the output's nesting is over the limit of {limits.NESTING}"
    return {index: CallFailure("bad_output", "too large", message) for index, message in failures.items()}


def describe(error: BaseException, redactor: Redactor, root: str) -> dict[str, str]:
    def clean(text: str, longest: int) -> str:
        # Redacting comes before cutting, or half a secret could be left.
        text = redactor.text(text.replace(root + "/", "")).encode("utf-8", "replace").decode()
        return text if len(text) <= longest else f"{text[: longest // 2]} … {text[-longest // 2 :]}"

    if isinstance(error, CallFailure):
        return call_error(error.kind, error.type_name, clean(str(error), 2000))
    summary = traceback.TracebackException.from_exception(error)
    summary.stack[:] = [frame for frame in summary.stack if not any(ours in frame.filename for ours in _OUR_FRAMES)]
    kind = "exit" if isinstance(error, SystemExit) else "exception"
    message = f"it called sys.exit({error.code!r})" if isinstance(error, SystemExit) else str(summary)
    return call_error(kind, type(error).__name__, clean(message, 2000), clean("".join(summary.format()), 8000))
