"""This module sends JSON over HTTP with retries and limits, for HTTP systems and OpenAI-compatible endpoints alike."""

import random
from asyncio import sleep, timeout
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote_plus
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import from_json
from yarl import URL

from oloproof_runtime.engine.workers.messages import CallFailure
from oloproof_runtime.engine.workers.secrets import resolve
from oloproof_schema import limits
from oloproof_schema.canonical import encode
from oloproof_schema.errors import InputError, RunError
from oloproof_schema.fields import ABSENT, pluck
from oloproof_schema.variables import sounds_secret

LONGEST_WAIT_S = 120


@dataclass
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def failure(self) -> CallFailure:
        return CallFailure("http_error", f"HTTP {self.status}", f"HTTP {self.status}: {self.text}")

    def json(self) -> Any:
        try:
            return from_json(self.body)
        except ValueError:
            raise CallFailure("bad_output", "not JSON", f"the reply is not JSON: {self.text}") from None


def web_address(url: str) -> URL:
    try:
        address = URL(url)
    except ValueError:
        address = URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError("the address does not start with http:// or https://", "check the variable that sets it")
    return address


@dataclass
class HttpClient:
    """Takes resolved settings. Messages name the host and never the rest of the address, which may hold a key."""

    url: str
    headers: Mapping[str, str]
    timeout_s: float
    retries: int
    should_retry: Callable[[Response], bool]
    method: str = "POST"

    def __post_init__(self) -> None:
        self._url = web_address(self.url)
        if broken := [name for name, value in self.headers.items() if not (name + value).isprintable()]:
            raise InputError(f"the header `{broken[0]}` holds a line break or a control character")
        self.host = f"{self._url.host}:{self._url.port}"
        # An address that comes whole from one variable may hold a key, and error pages often repeat the address.
        keys = [value for name, value in self._url.query.items() if sounds_secret(name) and value]
        self._secrets_in_url = [form.encode() for key in keys for form in (key, quote_plus(key))]
        proxy = None if proxy_bypass(self._url.host or "") else getproxies().get(self._url.scheme)
        self._proxy = f"http://{proxy}" if proxy and "://" not in proxy else proxy

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers={"Content-Type": "application/json", "User-Agent": "oloproof", **self.headers},
            timeout=aiohttp.ClientTimeout(total=None),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def send(self, payload: Any) -> Response:
        """The last response, whatever its status. Raises CallFailure if there was none."""
        body = encode(payload)
        for attempt in range(self.retries):
            wait_s = min(0.25 * 2**attempt, 8) * random.uniform(0.75, 1.25)
            try:
                response = await self._send_once(body)
            except CallFailure as failure:
                if failure.kind != "unreachable":
                    raise
            else:
                if not self.should_retry(response):
                    return response
                wait_s = _asked_wait_s(response.headers) or wait_s
            if wait_s > LONGEST_WAIT_S:
                message = f"{self.host} asks for a wait of {wait_s:.0f} s, over the limit of {LONGEST_WAIT_S} s"
                raise RunError(message, "try again later")
            await sleep(wait_s)
        return await self._send_once(body)

    async def close(self) -> None:
        await self._session.close()

    async def _send_once(self, body: bytes) -> Response:
        try:
            # A redirect is not followed: it could carry headers to a host that the plan does not name.
            async with (
                timeout(self.timeout_s),
                self._session.request(
                    self.method, self._url, data=body, allow_redirects=False, proxy=self._proxy
                ) as reply,
            ):
                received = bytearray()
                async for data in reply.content.iter_any():
                    received += data
                    if len(received) > limits.RECORD_BYTES:
                        message = f"the reply is over the limit of {limits.RECORD_BYTES // 10**6} MB"
                        raise CallFailure("bad_output", "too large", message)
                for secret in self._secrets_in_url if reply.status >= 300 else ():
                    received = received.replace(secret, b"[hidden]")
                return Response(reply.status, reply.headers, bytes(received))
        except TimeoutError:
            raise CallFailure("timeout", "timeout", f"no answer from {self.host} within {self.timeout_s:g} s") from None
        except (aiohttp.ClientError, OSError) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise CallFailure("unreachable", type(error).__name__, f"cannot reach {self.host}: {cause}") from None


def _asked_wait_s(headers: Mapping[str, str]) -> float | None:
    readings: dict[str, list[Callable[[str], float]]] = {
        "retry-after-ms": [lambda text: float(text) / 1000],
        "retry-after": [float, lambda text: (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()],
    }
    for name, readers in readings.items():
        for read in readers if name in headers else ():
            try:
                return seconds if (seconds := read(headers[name])) > 0 else None
            except (ValueError, TypeError):
                continue
    return None


# A 500 is the system's own failure on that case, and asking again would hide it.
_TRANSIENT = (408, 429, 502, 503, 504)


def load_service(
    url: str, method: str, headers: dict[str, str], output_path: str | None, timeout_s: float, retries: int
) -> Callable[[Any], Awaitable[Any]]:
    """An HTTP service as the system under test."""
    client = HttpClient(resolve(url), resolve(headers), timeout_s, retries, lambda r: r.status in _TRANSIENT, method)

    async def call(value: Any) -> Any:
        response = await client.send(value)
        if response.status in (401, 402):
            raise RunError(
                f"{client.host} refused the request with HTTP {response.status}", "check the key in `headers`"
            )
        if not 200 <= response.status < 300:
            raise response.failure()
        if (output := pluck(response.json(), output_path)) is ABSENT:
            raise CallFailure("bad_output", "no output", f"the reply has no `{output_path}`: {response.text}")
        return output

    return call
