"""An HTTP service as the system under test, inside a worker."""

from collections.abc import Awaitable, Callable
from typing import Any

from oloproof_runtime.calls.http_client import HttpClient
from oloproof_runtime.calls.messages import CallFailure
from oloproof_runtime.calls.secrets import resolve
from oloproof_schema.errors import RunError
from oloproof_schema.fields import ABSENT, pluck

# A 500 is the system's own failure on that case, and asking again would hide it.
_TRANSIENT = (408, 429, 502, 503, 504)


def load(
    url: str, method: str, headers: dict[str, str], output_path: str | None, timeout_s: float, retries: int
) -> Callable[[Any], Awaitable[Any]]:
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
