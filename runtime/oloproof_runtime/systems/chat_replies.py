"""Reads the replies of OpenAI-compatible servers, which agree on less than their name suggests."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from oloproof_runtime.engine.workers.messages import CallFailure
from oloproof_schema.fields import as_text, pluck

if TYPE_CHECKING:
    from oloproof_runtime.systems.http_client import Response

# Some chat templates put the opening tag in the prompt, so that only the closing one comes back.
_THINKING = re.compile(r"(?:\s*<think>.*?(?:</think>|\Z))+|(?:(?!<think>).)*?</think>(?=[ \t]*\r?\n)", re.DOTALL)
_NO_ANSWER = {
    "length": ("cut off", "the token limit was reached before any answer; raise `max_tokens`"),
    "content_filter": ("content filter", "the provider's content filter withheld the answer"),
}


@dataclass(frozen=True)
class Answer:
    text: str
    """Without any thinking."""
    raw: str
    model: str | None
    """The name that the server echoed."""
    finish_reason: str | None = None
    system_fingerprint: str | None = None
    seconds: float = 0
    sent: dict[str, Any] = field(default_factory=dict)
    """The request's fields other than the model and messages, with `${NAME}` unresolved."""


@dataclass(frozen=True)
class ApiError:
    status: int
    """The HTTP status, or the one that an error inside a 200 gives."""
    type: str | None
    code: str | None
    parameter: str | None

    @property
    def out_of_credit(self) -> bool:
        return self.status == 402 or "insufficient_quota" in (self.type, self.code)

    @property
    def transient(self) -> bool:
        return (self.status in (408, 409, 429) or self.status >= 500) and not self.out_of_credit


def text_at(value: Any, path: str) -> str | None:
    found = pluck(value, path)
    return found if isinstance(found, str) else None


def error_in(response: "Response") -> ApiError | None:
    succeeded = 200 <= response.status < 300
    if succeeded and b'"error"' not in response.body:
        return None
    try:
        body = response.json()
    except CallFailure:
        body = None
    found = [pluck(body, path) for path in ("error", "choices.0.error")]
    error = next((item for item in found if item and isinstance(item, dict | str)), None)
    if succeeded and not error and pluck(body, "choices.0.finish_reason") != "error":
        return None
    code = pluck(error, "code")
    status = code if succeeded and isinstance(code, int) and 400 <= code < 600 else response.status
    return ApiError(status, text_at(error, "type"), text_at(error, "code"), text_at(error, "param"))


def answer_in(body: Any, response: "Response") -> tuple[str, str]:
    """The answer alone, and the text as it came, with any thinking in `<think>` tags."""
    message = pluck(body, "choices.0.message")
    if not isinstance(message, dict):
        raise CallFailure("bad_output", "no choices", f"the reply holds no message: {response.text}")
    content = message.get("content")
    written = _joined(content) or text_at(message, "refusal") or _tool_calls(message.get("tool_calls"))
    thinking = _THINKING.match(written) if "think>" in written else None
    text = written[thinking.end() :].lstrip() if thinking else written
    finish_reason = text_at(body, "choices.0.finish_reason") or ""
    if not text.strip() and finish_reason in _NO_ANSWER:
        raise CallFailure("bad_output", *_NO_ANSWER[finish_reason])
    reasoning = text_at(message, "reasoning_content") or text_at(message, "reasoning") or _thinking_parts(content)
    if not text and (content != "" or reasoning):
        raise CallFailure("bad_output", "no answer", f"the reply holds no answer: {response.text}")
    return text, f"<think>{reasoning}</think>{written}" if reasoning else written


def _joined(content: Any) -> str:
    if isinstance(content, list):
        spoken = [part for part in content if pluck(part, "type") not in ("thinking", "reasoning")]
        return "".join(map(_joined, spoken))
    return content if isinstance(content, str) else text_at(content, "text") or text_at(content, "refusal") or ""


def _thinking_parts(content: Any) -> str:
    parts = content if isinstance(content, list) else []
    thoughts = [part for part in parts if pluck(part, "type") in ("thinking", "reasoning")]
    return "".join(_joined(part.get("thinking", part)) for part in thoughts)


def _tool_calls(calls: Any) -> str:
    """Without their ids, which differ in every reply."""
    functions = [pluck(call, "function") for call in calls] if isinstance(calls, list) else []
    named = [{key: item.get(key) for key in ("name", "arguments")} for item in functions if isinstance(item, dict)]
    return as_text(named) if named else ""
