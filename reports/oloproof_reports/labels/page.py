"""This module writes items to label, as one HTML file that works offline."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from oloproof_reports.view.word_diff import word_diff
from oloproof_schema.canonical import fingerprint
from oloproof_schema.labels.record import Exhibit, LabelTask


def labelling_page(tasks: Sequence[LabelTask], project: str) -> str:
    images: dict[bytes, tuple[int, str]] = {}

    def shown(exhibit: Exhibit, parts: list[tuple[bool, str]] | None = None) -> dict[str, Any]:
        if exhibit.image is None:
            return {"title": exhibit.title, "parts": parts or [(False, exhibit.text)]}
        address = f"data:image/{exhibit.suffix};base64,{b64encode(exhibit.image).decode()}"
        return {"title": exhibit.title, "image": images.setdefault(exhibit.image, (len(images), address))[0]}

    items = [
        {
            **{key: getattr(task, key) for key in ("item", "subject", "case", "question", "guidance", "scale")},
            "sides": list(map(shown, task.sides, _marked_sides(task))),
            "context": list(map(shown, task.context)),
        }
        for task in tasks
    ]
    data = {
        "id": fingerprint("labelling", [task.item for task in tasks])[:8],
        "items": items,
        "images": [address for _, address in images.values()],
    }
    template, style, *scripts = (
        (files(__package__) / name).read_text("utf-8") for name in ("page.html", "page.css", "answers.js", "page.js")
    )
    return (
        Environment(autoescape=True, undefined=StrictUndefined)
        .from_string(template)
        .render(project=project, data=data, script="\n".join(scripts), style=style, digest=_digest)
    )


def _digest(source: str) -> str:
    return b64encode(sha256(source.encode()).digest()).decode()


def _marked_sides(task: LabelTask) -> list[list[tuple[bool, str]]]:
    """Each side's text in parts, with those that the other side lacks marked."""
    parts = word_diff(*(side.text for side in task.sides)) if task.is_pair else []
    return [[(change != "same", text) for change, text in parts if change != other] for other in ("added", "removed")]
