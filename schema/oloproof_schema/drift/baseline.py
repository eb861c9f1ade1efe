"""This module defines the golden baseline: recorded answers, in a JSON file that people review and commit.

See docs/drift.md.
"""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from oloproof_schema.base import Model, Share
from oloproof_schema.canonical import fingerprint, pretty
from oloproof_schema.drift.spec import Message

BASELINE_FORMAT = 1


class Capture(Model):
    """Answers that one model gave at one time."""

    captured_at: str | None
    model: str | None
    """The name that the endpoint echoed."""
    settings: dict[str, Any] | None
    """The request's fields other than the model and messages, if they are known."""
    answers: list[str] = Field(min_length=1)
    logprobs: list[Annotated[dict[str, Share], Field(min_length=1)]] = []
    """The probabilities of the likeliest first tokens, for each answer that came with them."""

    @model_serializer(mode="wrap")
    def _without_absent_logprobs(self, plain: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A baseline of text alone keeps its bytes and its digest."""
        return {key: value for key, value in plain(self).items() if value or key != "logprobs"}


class Entry(Model):
    prompt: str | list[Message] | None
    """None when it is not known, as in a plain file."""
    captures: list[Capture] = Field(min_length=1)

    @property
    def answers(self) -> list[str]:
        return [answer for capture in self.captures for answer in capture.answers]

    @property
    def logprobs(self) -> list[dict[str, float]]:
        return [choices for capture in self.captures for choices in capture.logprobs]

    @property
    def turns(self) -> list[Message] | None:
        return [Message(role="user", content=self.prompt)] if isinstance(self.prompt, str) else self.prompt


class Baseline(Model):
    """`model`, `captured_at` and `outputs` are the plain form, which other tools write. It is kept as it was found."""

    model_config = ConfigDict(extra="allow")

    format: Literal[1] = 1
    model: str | None = None
    captured_at: str | float | None = None
    outputs: dict[str, str] = {}
    probes: dict[str, Entry] = {}

    def entries(self) -> dict[str, Entry]:
        captured_at = None if self.captured_at is None else str(self.captured_at)
        plain = {
            probe: Capture(captured_at=captured_at, model=self.model, settings=None, answers=[text])
            for probe, text in self.outputs.items()
        }
        return {probe: Entry(prompt=None, captures=[capture]) for probe, capture in plain.items()} | self.probes

    def with_entries(self, changes: dict[str, Entry | None]) -> "Baseline":
        """None removes an entry."""
        outputs = {probe: text for probe, text in self.outputs.items() if probe not in changes}
        probes = {probe: entry for probe, entry in sorted({**self.probes, **changes}.items()) if entry}
        return self.model_copy(update={"outputs": outputs, "probes": probes})

    def digest(self) -> str:
        return fingerprint("baseline", self.plain())

    def to_bytes(self) -> bytes:
        plain_form = set() if self.outputs else {"model", "captured_at", "outputs"}
        return pretty(self.model_dump(mode="json", exclude=plain_form)).encode()
