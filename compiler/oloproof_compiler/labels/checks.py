"""Label files are inputs of a plan, but no part of what a run measures: they only decide whether it counts."""

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.session import Session
from oloproof_files.labels import read_labels
from oloproof_files.paths import relative


def label_file(session: Session, document: Document, at: DataPath, subject: str) -> str:
    """The project-relative path, whether or not `labels import` has made the file yet."""
    name = relative(document.path.parent / (document.get(*at) or f"labels/{subject}.jsonl"), session.root)
    if not name.endswith(".jsonl"):
        hint = "name a `.jsonl` file, and fill it with `oloproof labels import`"
        document.report(at, "labels are kept as JSON Lines", hint)
    elif session.read_file(name):
        with session.reading_data():
            read_labels(session.root, name)
    return name
