"""This module reads the replies of OpenAI-compatible servers, which agree on less than their name suggests."""

import re
from dataclasses import dataclass, field
from math import exp, isnan
from typing import TYPE_CHECKING, Any

from oloproof_runtime.engine.workers.messages import CallFailure
from oloproof_schema.fields import as_text, is_number, pluck

if TYPE_CHECKING:
    from oloproof_runtime.systems.http_client import Response

# Some chat templates put the opening tag in the prompt, so that only the closing one comes back.
_THINKING = re.compile(r"(?:\s*<(think|thought)>.*?(?:</\1>|\Z))+|(?:(?!<think>).)*?</think>(?=[ \t]*\r?\n)", re.DOTALL)
CONTENT_FILTER, MODEL_GONE = "content filter", "model not found"
CUT_OFF = "cut off"
_NO_ANSWER = {
    "length": (CUT_OFF, "the token limit was reached before any answer; raise `max_tokens`"),
    "content_filter": (CONTENT_FILTER, "the provider's content filter withheld the answer"),
}
# Anthropic and OpenRouter tell of a spent balance, and Gemini of a bad key, in their messages alone.
_NO_CREDIT = re.compile(r"credit balance is too low|key limit exceeded", re.IGNORECASE)
_BAD_KEY = re.compile(r"api key (not valid|expired)|pass a valid api key", re.IGNORECASE)
_NO_TEMPERATURE = re.compile(r"temperature\W* is (deprecated|not supported)", re.IGNORECASE)
_NO_MODEL = re.compile(r"^model: |\bmodels?\b.*\b(not found|does not exist|no longer available)", re.IGNORECASE)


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
    tools: list[str] = field(default_factory=list)
    """The names of the tools that it called."""
    output_tokens: int | None = None
    logprobs: dict[str, float] | None = None
    """The probabilities of the likeliest first tokens."""


@dataclass(frozen=True)
class ApiError:
    status: int
    """The HTTP status, or the one that an error inside a 200 gives."""
    type: str | None
    code: str | None
    parameter: str | None
    message: str

    @property
    def out_of_credit(self) -> bool:
        if self.status in (400, 403) and _NO_CREDIT.search(self.message):
            return True
        return self.status == 402 or "insufficient_quota" in (self.type, self.code)

    @property
    def bad_key(self) -> bool:
        return self.status == 401 or (self.status == 400 and bool(_BAD_KEY.search(self.message)))

    @property
    def model_gone(self) -> bool:
        named = self.code in ("model_not_found", "model_decommissioned", "DeploymentNotFound")
        return self.status < 500 and (named or (self.status in (404, 410) and bool(_NO_MODEL.search(self.message))))

    @property
    def refused_parameter(self) -> str | None:
        if self.status != 400:
            return None
        if self.code in ("unsupported_parameter", "unsupported_value"):
            named = (
                name
                for name in ("temperature", "max_tokens")
                if name == self.parameter or (not self.parameter and f"'{name}'" in self.message)
            )
            return next(named, None)
        return "temperature" if _NO_TEMPERATURE.search(self.message) else None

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
    # Gemini wraps its errors in a list.
    body = body[0] if body and isinstance(body, list) else body
    found = [pluck(body, path) for path in ("error", "choices.0.error")]
    error = next((item for item in found if item and isinstance(item, dict | str)), None)
    if succeeded and not error and pluck(body, "choices.0.finish_reason") != "error":
        return None
    code = pluck(error, "code")
    status = code if succeeded and isinstance(code, int) and 400 <= code < 600 else response.status
    message = error if isinstance(error, str) else text_at(error or body, "message") or ""
    return ApiError(status, text_at(error, "type"), text_at(error, "code"), text_at(error, "param"), message[:1000])


def answer_in(body: Any, response: "Response") -> tuple[str, str]:
    """The answer alone, and the text as it came, with any thinking in `<think>` tags."""
    message = pluck(body, "choices.0.message")
    if not isinstance(message, dict):
        raise CallFailure("bad_output", "no choices", f"the reply holds no message: {response.text}")
    content = message.get("content")
    written = _joined(content) or text_at(message, "refusal") or ""
    thinking = _THINKING.match(written) if "think>" in written or "<thought>" in written else None
    text = written[thinking.end() :].lstrip() if thinking else written
    if calls := tool_calls_in(body):
        text, written = (f"{said}\n{as_text(calls)}" if said.strip() else as_text(calls) for said in (text, written))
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


def tool_calls_in(body: Any) -> list[dict[str, Any]]:
    """Without their ids, which differ in every reply."""
    calls = pluck(body, "choices.0.message.tool_calls")
    functions = [pluck(call, "function") for call in calls] if isinstance(calls, list) else []
    return [{key: item.get(key) for key in ("name", "arguments")} for item in functions if isinstance(item, dict)]


def logprobs_in(body: Any) -> dict[str, float] | None:
    """As probabilities, so that `-Infinity`, -9999 and null, which all stand for "too small", are a plain 0."""
    listed = pluck(body, "choices.0.logprobs.content.0.top_logprobs")
    choices: dict[str, float] = {}
    for choice in listed if isinstance(listed, list) else ():
        if (token := text_at(choice, "token")) is not None:
            value = choice.get("logprob")
            chance = exp(min(max(value, -9999), 0)) if is_number(value) and not isnan(value) else 0
            # Tokens that are parts of a character can share one text.
            choices[token] = float(f"{min(choices.get(token, 0) + chance, 1):.5g}")
    return choices if any(choices.values()) else None
