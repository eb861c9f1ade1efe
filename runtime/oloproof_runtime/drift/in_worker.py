"""This module makes the calls of a drift check, inside a worker.

A failed call is a value, because an outage is a result to store.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import Any

from oloproof_runtime.engine.workers.messages import CallFailure
from oloproof_runtime.engine.workers.outputs import describe
from oloproof_runtime.engine.workers.secrets import Redactor, resolve
from oloproof_runtime.systems.chat_client import ChatClient
from oloproof_runtime.systems.chat_replies import MODEL_GONE
from oloproof_schema.errors import OloproofError, RunError
from oloproof_schema.systems.endpoint import EndpointSpec

_FAILURES_OF_AN_OUTAGE = 8
_GIVEN_UP = CallFailure("unreachable", "given up", "given up, because the calls before it all failed")
STOPPED = "stopped"


def stop_failure(error: OloproofError) -> CallFailure:
    """What ends a run, such as a refused key, is an outcome of a check."""
    problem = error.diagnostics[0]
    return CallFailure(STOPPED, STOPPED, "; ".join(filter(None, (problem.message, problem.hint))))


class _Breaker:
    """Gives up after a series of failures across probes, so that an outage costs one time-out, not one a call."""

    def __init__(self, subjects: int, secrets: list[str]) -> None:
        self._subjects, self._redactor = min(subjects, _FAILURES_OF_AN_OUTAGE), Redactor(secrets)
        self._failed: list[str] = []
        self._tripped = False
        self._under_way: set[asyncio.Future[Any]] = set()

    async def attempt(self, subject: str, call: Callable[[], Awaitable[Any]]) -> dict[str, Any]:
        if self._tripped:
            return self._error(_GIVEN_UP)
        self._under_way.add(task := asyncio.ensure_future(call()))
        try:
            value = await task
        except asyncio.CancelledError:
            return self._error(_GIVEN_UP)
        except CallFailure as failure:
            self._count(subject, failure)
            return self._error(failure)
        except RunError as error:
            self._trip()
            return self._error(stop_failure(error))
        finally:
            self._under_way.remove(task)
        self._failed.clear()
        return {"value": value}

    def _count(self, subject: str, failure: CallFailure) -> None:
        if failure.kind != "bad_output" and failure.type_name != MODEL_GONE:
            self._failed.append(subject)
        if len(self._failed) >= _FAILURES_OF_AN_OUTAGE and len(set(self._failed)) >= self._subjects:
            self._trip()

    def _trip(self) -> None:
        self._tripped = True
        for task in self._under_way:
            task.cancel()

    def _error(self, failure: CallFailure) -> dict[str, Any]:
        return {"error": describe(failure, self._redactor, os.getcwd())}


def load_probes(
    endpoint: dict[str, Any], temperature: float | None, probes: dict[str, Any], asked: int, secrets: list[str]
) -> Callable[[list[Any]], Awaitable[Any]]:
    """`probes` holds each one's request. The function takes a probe's id, and whether to ask for logprobs."""
    client, breaker = ChatClient(EndpointSpec.model_validate(endpoint), uncached=True), _Breaker(asked, secrets)
    # An unset variable is reported now, not at the first call.
    resolve([request["extra_body"] for request in probes.values()])

    async def ask(question: list[Any]) -> Any:
        probe, logprobs = question
        request = probes[probe] | {"temperature": temperature, "logprobs": logprobs}
        return await breaker.attempt(probe, lambda: client.complete(**request))

    return ask


def load_embeddings(endpoint: dict[str, Any], secrets: list[str]) -> Callable[[list[str]], Awaitable[Any]]:
    client, breaker = ChatClient(EndpointSpec.model_validate(endpoint)), _Breaker(1, secrets)

    async def embed(texts: list[str]) -> Any:
        return await breaker.attempt("", lambda: client.embed(texts))

    return embed
