"""This module is the pool's handle on one worker process."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from select import select
from tempfile import TemporaryFile
from time import monotonic, sleep
from typing import Self

import msgspec

from oloproof_runtime.engine.workers.messages import (
    LENGTH,
    Batch,
    Board,
    Done,
    Job,
    Ready,
    Stopped,
    Touches,
    Work,
    frame,
)
from oloproof_schema.cells import data_of

_decode = msgspec.msgpack.Decoder(Ready | Done | Stopped | Touches).decode


@dataclass
class Sent:
    batch: Batch
    at: float
    threaded: bool


class WorkerProcess:
    """It starts Python at once, and then waits to be told what to `load`."""

    def __init__(self, root: Path, show_output: bool) -> None:
        self.ready = False
        self.sent: dict[int, Sent] = {}
        self.hung_up = False
        self._received = bytearray()
        self._usage = (0.0, 0.0)
        self._stderr, self._board_file = TemporaryFile(), TemporaryFile()  # noqa: SIM115
        self.channel, theirs = socket.socketpair()
        with theirs:
            descriptors = (theirs.fileno(), self._board_file.fileno())
            # Its own session keeps Ctrl-C away from it, and lets us end whatever it starts.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "oloproof_runtime.engine.workers.worker", *map(str, descriptors)],
                cwd=root,
                stdin=subprocess.DEVNULL,
                stdout=2 if show_output else subprocess.DEVNULL,
                stderr=None if show_output else self._stderr,
                pass_fds=descriptors,
                start_new_session=True,
            )

    def load(self, job: Job) -> Self:
        self.started = monotonic()
        self._free_slots = list(range(job.concurrency))
        self.channel.settimeout(job.timeout_s + 5)
        with self._board_file as file:
            file.truncate(16 * (1 + job.concurrency))
            self._board = Board(file.fileno())
        self._send(job)
        return self

    def _send(self, message: msgspec.Struct) -> None:
        try:
            self.channel.sendall(frame(message))
        except OSError:
            self.hung_up = True

    def give(self, batch: Batch, threaded: bool) -> None:
        slot = self._free_slots.pop()
        self._board.rows[slot] = self._board.began[slot] = 0
        self.sent[slot] = Sent(batch, monotonic(), threaded)
        self._send(Work(slot, data_of(batch.lines), threaded))

    def take_back(self, slot: int) -> Batch:
        self._free_slots.append(slot)
        return self.sent.pop(slot).batch

    def receive(self) -> list[Ready | Done | Stopped | Touches]:
        """Call when the channel is readable."""
        try:
            data = self.channel.recv(1 << 20)
        except OSError:
            data = b""
        self.hung_up |= not data
        self._received += data
        messages = []
        while len(self._received) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(self._received)[0]
            if len(self._received) < end:
                break
            messages.append(_decode(self._received[LENGTH.size : end]))
            del self._received[:end]
        return messages

    @property
    def dead(self) -> bool:
        return self.hung_up or self._process.poll() is not None

    @property
    def responsive(self) -> bool:
        return monotonic() - self._board.pulse[0] < 0.25

    def row_under_way(self, slot: int) -> int:
        return int(self._board.rows[slot])

    def overdue(self, limit_s: float) -> list[int]:
        began = {slot: self._board.began[slot] for slot in self.sent}
        latest, now = max(began.values(), default=0), monotonic()
        return [slot for slot, sent in self.sent.items() if now - (began[slot] or max(latest, sent.at)) > limit_s]

    def cores_used(self) -> float | None:
        """Since this was last asked, or None if the worker has shown no sign of life in that time."""
        (then, used), self._usage = self._usage, (self._board.pulse[0], self._board.pulse[1])
        return (self._usage[1] - used) / (self._usage[0] - then) if then and self._usage[0] > then else None

    def cause_of_death(self) -> tuple[str, str]:
        """Its signal or status, and the end of what it wrote to stderr."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        status = self._process.returncode or 0
        self._stderr.seek(max(self._stderr.seek(0, os.SEEK_END) - 20_000, 0))
        words = self._stderr.read().decode(errors="replace")
        names = {int(number): number.name for number in signal.Signals}
        return names.get(-status, f"exit status {status}"), words

    def dismiss(self) -> None:
        with suppress(OSError):
            self.channel.shutdown(socket.SHUT_WR)

    def last_touches(self, deadline: float) -> list[Touches]:
        """Waits for a dismissed worker to end."""
        messages = []
        while monotonic() < deadline and not self.dead:
            if select([self.channel], [], [], 0.05)[0]:
                messages += self.receive()
        while self._process.poll() is None and monotonic() < deadline:
            sleep(0.001)
        while not self.hung_up and select([self.channel], [], [], 0)[0]:
            messages += self.receive()
        return [message for message in messages if isinstance(message, Touches)]

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self.channel.close()
        self._stderr.close()
        self._board_file.close()
