"""The golden baseline: recorded answers, in a JSON file that people review and commit. See docs/drift.md."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Discriminator, Field, Tag, ValidationError
from pydantic_core import from_json

from oloproof_schema import limits
from oloproof_schema.base import Model, text_or_mapping
from oloproof_schema.canonical import fingerprint, pretty
from oloproof_schema.errors import InputError, Place
from oloproof_schema.specs.drift import Message

FORMAT = 1
_RESTORE = "restore it from version control, or delete it and run `oloproof drift baseline`"


class Capture(Model):
    """Answers that one model gave at one time."""

    captured_at: str | None
    model: str | None
    """The name that the endpoint echoed."""
    settings: dict[str, Any] | None
    """The request's fields other than the model and messages, if they are known."""
    answers: list[str] = Field(min_length=1)


class Entry(Model):
    prompt: Annotated[
        Annotated[str, Tag("<text>")] | Annotated[list[Message] | None, Tag("<mapping>")],
        Discriminator(text_or_mapping),
    ]
    """None when it is not known, as in a plain file."""
    captures: list[Capture] = Field(min_length=1)

    @property
    def answers(self) -> list[str]:
        return [answer for capture in self.captures for answer in capture.answers]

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


def read_baseline(path: Path, name: str) -> Baseline | None:
    """None when there is no file. `name` is what messages call it."""
    try:
        if path.stat().st_size > limits.RECORD_BYTES:
            raise InputError(f"the baseline is over the limit of {limits.RECORD_BYTES // 10**6} MB", place=Place(name))
        data = path.read_bytes().removeprefix(BOM_UTF8)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read the baseline: {error.strerror}", place=Place(name)) from None
    document = _parsed(data, name)
    if not isinstance(document, dict) or not document.keys() & {"probes", "outputs"}:
        raise InputError("this is not a baseline: it has neither `probes` nor `outputs`", _RESTORE, Place(name))
    if type(version := document.get("format")) is int and version > FORMAT:
        message = f"the baseline's format is {version}, and this release reads {FORMAT}"
        raise InputError(message, "upgrade Oloproof", Place(name))
    try:
        return Baseline.model_validate(document)
    except ValidationError as failure:
        first = failure.errors()[0]
        at = ".".join(str(key) for key in first["loc"] if key not in ("<text>", "<mapping>"))
        raise InputError(f"the baseline is corrupt at `{at}`: {first['msg'].lower()}", _RESTORE, Place(name)) from None


def _parsed(data: bytes, name: str) -> Any:
    try:
        return from_json(data, allow_inf_nan=False)
    except ValueError as error:
        if (conflict := data.find(b"\n<<<<<<< ")) >= 0:
            place = Place(name, data.count(b"\n", 0, conflict) + 2)
            raise InputError("the baseline holds an unresolved merge conflict", "keep one side", place) from None
        if b"\0" in data or "\ufffd" in data.decode(errors="replace"):
            raise InputError("the baseline is not UTF-8 text", "save the file as UTF-8", Place(name)) from None
        raise InputError(f"the baseline is corrupt: invalid JSON: {error}", _RESTORE, Place(name)) from None
