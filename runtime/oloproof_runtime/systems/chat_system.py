"""This module is a chat model as the system under test, inside a worker."""

from collections.abc import Awaitable, Callable
from typing import Any

from oloproof_runtime.engine.workers.messages import CallFailure
from oloproof_runtime.systems.chat_client import ChatClient
from oloproof_schema.fields import ABSENT, as_text, parse_json_text, pluck
from oloproof_schema.systems.endpoint import PLACEHOLDER, ChatSpec

_FULL = ("text", "raw", "model", "finish_reason", "system_fingerprint", "sent")


def load(spec: dict[str, Any]) -> Callable[[Any], Awaitable[Any]]:
    chat = ChatSpec.model_validate(spec)
    client = ChatClient(chat)

    async def call(value: Any) -> Any:
        preamble = [{"role": "system", "content": _filled(chat.system_prompt, value)}] if chat.system_prompt else []
        answer = await client.complete(preamble + _messages(chat.prompt, value), chat.temperature)
        if chat.output == "full":
            return {name: getattr(answer, name) for name in _FULL}
        if chat.output == "json" and (parsed := parse_json_text(answer.text)) is not ABSENT:
            return parsed
        return answer.text

    return call


def _messages(prompt: str | None, value: Any) -> list[dict[str, Any]]:
    if prompt:
        return [{"role": "user", "content": _filled(prompt, value)}]
    turns = value.get("messages") if isinstance(value, dict) else value
    if turns and isinstance(turns, list) and all(isinstance(turn, dict) and "role" in turn for turn in turns):
        return turns
    if isinstance(value, dict) and len(value) == 1:
        # A suite from a table with one input column.
        (value,) = value.values()
    return [{"role": "user", "content": as_text(value)}]


def _filled(prompt: str, value: Any) -> str:
    """In one pass, so braces in a case's own text stay text."""

    def field(name: str) -> str:
        found = pluck(value, name)
        if found is ABSENT and name.partition(".")[0] == "input":
            found = pluck(value, name.partition(".")[2])
        if found is ABSENT:
            raise CallFailure("bad_output", "no such field", f"the prompt names `{{{name}}}`, which this input lacks")
        return as_text(found)

    return PLACEHOLDER.sub(lambda found: found[1] or field(found[2] or found[3]), prompt)
