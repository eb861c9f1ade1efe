"""This module is the one client for OpenAI-compatible endpoints: probes, judges, embeddings and `chat` systems.

It runs in a worker.

CallFailure costs one call, RunError stops the run, and InputError is a setting that is absent or wrong.
"""

import os
import re
from collections.abc import Mapping, Sequence
from math import isfinite
from time import monotonic
from typing import Any

from yarl import URL

from oloproof_runtime.engine.workers import outputs
from oloproof_runtime.engine.workers.messages import CallFailure
from oloproof_runtime.engine.workers.secrets import require, resolve
from oloproof_runtime.systems.chat_isolation import Isolation
from oloproof_runtime.systems.chat_replies import (
    CONTENT_FILTER,
    MODEL_GONE,
    Answer,
    ApiError,
    answer_in,
    error_in,
    logprobs_in,
    text_at,
    tool_calls_in,
)
from oloproof_runtime.systems.http_client import HttpClient, Response, web_address
from oloproof_schema.errors import RunError
from oloproof_schema.fields import is_number, pluck
from oloproof_schema.systems.endpoint import DEFAULT_KEY, EndpointSpec

_CHAT, _EMBEDDINGS = "/chat/completions", "/embeddings"
_NEEDS_NO_VERSION = re.compile(r"/(v\d\w*|deployments)(/|$)")
_LOGPROBS = {"logprobs": True, "top_logprobs": 5}
"""Azure gives no more than five."""
_MAY_REFUSE_A_FIELD = (400, 403, 422, 501)


class ChatClient:
    def __init__(self, endpoint: EndpointSpec, uncached: bool = False) -> None:
        """With `uncached`, every answer is a draw of its own, as a test of their distribution needs."""
        self._endpoint, self._uncached = endpoint, uncached
        self._isolation = Isolation()
        address = web_address(resolve(endpoint.base_url)).update_query(resolve(endpoint.query))
        self.model: str = resolve(endpoint.model)
        self._key = _key_of(endpoint)
        headers = resolve(endpoint.headers)
        if self._key and "authorization" not in map(str.lower, headers):
            headers["Authorization"] = f"Bearer {self._key}"
        if uncached and (address.host or "").endswith("openrouter.ai"):
            headers = {"X-OpenRouter-Cache": "false"} | headers
        # An unset variable is reported now, not at the first call.
        resolve(endpoint.extra_body)
        self._http = {
            route: HttpClient(_route_url(address, route), headers, endpoint.timeout_s, endpoint.retries, _is_transient)
            for route in (_CHAT, _EMBEDDINGS)
        }
        self.host = self._http[_CHAT].host
        self._unsupported: set[str] = set()

    async def complete(
        self,
        messages: Sequence[Mapping[str, Any]],
        temperature: float | None = 0,
        extra_body: Mapping[str, Any] | None = None,
        logprobs: bool = False,
    ) -> Answer:
        """`logprobs` asks for them, and does without if the endpoint refuses."""
        while True:
            sent = self._settings(temperature, extra_body or {})
            logprobs = logprobs and "logprobs" not in self._unsupported and sent.get("logprobs") is not False
            request = {"model": self.model, "messages": messages, **(_LOGPROBS if logprobs else {}), **resolve(sent)}
            async with self._isolation.turn() as isolating:
                started = monotonic()
                response = await self._http[_CHAT].send(isolating | request)
            error = error_in(response)
            if error and (refused := error.refused_parameter) and refused in sent:
                self._unsupported.add(refused)
            elif error and logprobs and _may_refuse_logprobs(error):
                logprobs = False
                if "logprob" in response.text.lower():
                    self._unsupported.add("logprobs")
            else:
                body = self._body_of(response)
                if isolating or not (self._uncached and self._isolation.is_needed_by(body)):
                    break
        if self._uncached and response.headers.get("X-OpenRouter-Cache-Status", "").upper() == "HIT":
            message = "the answer came from OpenRouter's cache; send the header `X-OpenRouter-Cache: false`"
            raise CallFailure("bad_output", "cached answer", message)
        tokens = pluck(body, "usage.completion_tokens")
        return Answer(
            *answer_in(body, response),
            model=text_at(body, "model") or None,
            finish_reason=text_at(body, "choices.0.finish_reason"),
            system_fingerprint=text_at(body, "system_fingerprint"),
            seconds=monotonic() - started,
            sent=sent,
            tools=[str(call["name"]) for call in tool_calls_in(body)],
            output_tokens=tokens if type(tokens) is int and 0 <= tokens < 2**31 else None,
            logprobs=logprobs_in(body) if logprobs else None,
        )

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One request, so the caller keeps within the API's limits and sends no empty text."""
        request = {"model": self.model, "input": texts, "encoding_format": "float"}
        response = await self._http[_EMBEDDINGS].send(request | resolve(self._endpoint.extra_body))
        rows = pluck(self._body_of(response), "data")
        rows = rows if isinstance(rows, list) else []
        # Servers that encode with protobuf leave out an index of 0.
        indexed = {str(row.get("index", 0)): row.get("embedding") for row in rows if isinstance(row, dict)}
        if len(rows) != len(texts):
            message = f"{self.host} gave {len(rows)} embeddings for {len(texts)} texts"
            raise CallFailure("bad_output", "wrong count", message)
        vectors: list[Any] = [indexed.get(str(index)) for index in range(len(texts))]
        if not all(map(_is_vector, vectors)) or len(set(map(len, vectors))) > 1:
            message = f"{self.host} did not give one list of numbers, all of one length, for each `index`"
            raise CallFailure("bad_output", "bad vectors", message)
        return vectors

    async def close(self) -> None:
        for client in self._http.values():
            await client.close()

    def _settings(self, temperature: float | None, extra_body: Mapping[str, Any]) -> dict[str, Any]:
        """A reasoning model refuses `temperature`, and has another name for `max_tokens`."""
        wanted = {"temperature": temperature, "max_tokens": self._endpoint.max_tokens, **self._endpoint.extra_body}
        wanted |= extra_body
        if "max_tokens" in self._unsupported:
            wanted.setdefault("max_completion_tokens", wanted["max_tokens"])
        return {name: value for name, value in wanted.items() if value is not None and name not in self._unsupported}

    def _body_of(self, response: Response) -> Any:
        if error := error_in(response):
            raise self._explained(error, response)
        body = response.json()
        for name in ("prompt_tokens", "completion_tokens"):
            if type(count := pluck(body, f"usage.{name}")) is int and 0 < count < 2**31:
                outputs.spend(name, count)
        return body

    def _explained(self, error: ApiError, response: Response) -> Exception:
        variable = self._endpoint.api_key_env
        key = f"the key in {variable}" if self._key else "the request"
        if error.out_of_credit:
            message = f"{self.host} refused {key} with HTTP {error.status}: the account's credit or quota is used up"
            return RunError(message, "waiting will not help; see the provider's billing page")
        if error.bad_key:
            return RunError(f"{self.host} refused {key} with HTTP {error.status}", self._key_hint())
        if error.model_gone:
            return CallFailure("http_error", MODEL_GONE, f"HTTP {error.status} (check `model`): {response.text}")
        if error.code == "content_filter":
            return CallFailure("bad_output", CONTENT_FILTER, f"HTTP {error.status}: {response.text}")
        if response.status == 404:
            hint = f"check `model` and `base_url`; an address that ends in {_CHAT} is used as it is"
            return CallFailure("http_error", "HTTP 404", f"HTTP 404 ({hint}): {response.text}")
        if 200 <= response.status < 300:
            name = f"error in HTTP {response.status}"
            return CallFailure("http_error", name, f"{name}: {response.text}")
        return response.failure()

    def _key_hint(self) -> str:
        if self._key:
            return "check that the key is current, and is for this service"
        if self._endpoint.headers:
            return "check the key in `headers`, or name one with `api_key_env`"
        if self._endpoint.api_key_env:
            return f"no key was sent, because {DEFAULT_KEY} is not set"
        return f"no key was sent; name its variable beside `base_url`, as in `api_key_env: {DEFAULT_KEY}`"


def _key_of(endpoint: EndpointSpec) -> str | None:
    if endpoint.api_key_env == DEFAULT_KEY:
        return os.environ.get(DEFAULT_KEY, "").strip()
    return endpoint.api_key_env and require(endpoint.api_key_env)


def _route_url(address: URL, route: str) -> str:
    path = address.raw_path.rstrip("/")
    if path.endswith((_CHAT, _EMBEDDINGS)):
        path = path.removesuffix(_CHAT).removesuffix(_EMBEDDINGS)
    elif not _NEEDS_NO_VERSION.search(path):
        path += "/v1"
    return str(address.with_path(path + route, encoded=True).with_query(address.query))


def _is_transient(response: Response) -> bool:
    error = error_in(response)
    return error is not None and error.transient


def _may_refuse_logprobs(error: ApiError) -> bool:
    """Not every refusal names the field, so any error that has no other explanation is worth one try without."""
    explained = error.bad_key or error.out_of_credit or error.model_gone or error.code == "content_filter"
    return not explained and (error.status in _MAY_REFUSE_A_FIELD or "logprob" in error.message.lower())


def _is_vector(value: Any) -> bool:
    return isinstance(value, list) and all(map(is_number, value)) and isfinite(sum(value)) and any(value)
