"""What a labeller is shown. The system's answers to a pair and a judge's verdict would sway them, so are left out."""

from dataclasses import dataclass, field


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
