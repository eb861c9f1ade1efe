"""This module keeps llama.cpp's server from tying one answer to another, which would look like drift.

It has two ways to: its prompt cache, and its batches, in which quantised weights round by who else is there.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from oloproof_schema.fields import is_number, pluck


class Isolation:
    def __init__(self) -> None:
        self._needed = False
        self._unisolated = 0
        self._turns = asyncio.Lock()
        self._quiet = asyncio.Event()

    def is_needed_by(self, reply: Any) -> bool:
        """Other servers refuse `cache_prompt`, so isolation begins only once `timings` has shown which this is."""
        self._needed |= (is_llama_cpp := is_number(pluck(reply, "timings.prompt_n")))
        return is_llama_cpp

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[dict[str, Any]]:
        """Gives the fields that isolate one request, or none while requests may go together."""
        if self._needed:
            async with self._turns:
                await self._quiet.wait()
                yield {"cache_prompt": False}
            return
        self._unisolated += 1
        self._quiet.clear()
        try:
            yield {}
        finally:
            self._unisolated -= 1
            if not self._unisolated:
                self._quiet.set()
