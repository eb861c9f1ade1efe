"""A task is what a labeller is shown, without a verdict that would sway them. A label is their answer."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec

ITEM = re.compile(r"item-[0-9a-f]{20}")


Answer = Literal["yes", "no", "unsure"] | float


class Label(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Unknown keys are ignored, so that users can keep notes and later releases can add to it."""

    item: Annotated[str, msgspec.Meta(pattern=f"^{ITEM.pattern}$")]
    """The digest of what the labeller saw. Only this ties a label to a case."""
    label: Answer
    labelled_by: Annotated[str, msgspec.Meta(pattern=r"\S")]
    subject: str = ""
    case: str = ""
    judge: str | None = None
    """The identity of the evaluator that scored this output, and its score."""
    judge_score: float | None = None
    answered_ms: int | None = None
    """When the page took this answer, in milliseconds since 1970."""


def labeller_of(name: str) -> str:
    """Equal for the spellings of one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def last_words(labels: Iterable[Label]) -> dict[tuple[str, str], Label]:
    """By item and labeller. A later line stands, unless its time shows that it has already been replaced."""
    last: dict[tuple[str, str], Label] = {}
    newest: dict[tuple[str, str], int] = {}
    for label in labels:
        key = label.item, labeller_of(label.labelled_by)
        if (given := label.answered_ms) is not None:
            if key in newest and (given < newest[key] or (given == newest[key] and label.label != last[key].label)):
                continue
            newest[key] = given
        last[key] = label
    return last


@dataclass(frozen=True)
class Exhibit:
    title: str
    text: str = ""
    image: bytes | None = None
    suffix: str = "png"


@dataclass(frozen=True)
class LabelTask:
    item: str
    subject: str
    case: str
    question: str
    guidance: str
    sides: tuple[Exhibit, Exhibit]
    """An original and its copy, or an input and its output."""
    is_pair: bool
    context: list[Exhibit] = field(default_factory=list)
    scale: tuple[float, float] | None = None
    """The range of the answer, when it is a score and not yes or no."""


@dataclass(frozen=True)
class Sampled:
    run_id: str
    tasks: list[LabelTask]
    counts: dict[str, int]
    """By subject."""


@dataclass
class Imported:
    added: dict[str, int] = field(default_factory=dict)
    """By label file."""
    known: int = 0
    """Labels that are there already, or that their labeller has since corrected."""
    blank: int = 0
    earlier: int = 0
    """Items that the latest run does not have."""
