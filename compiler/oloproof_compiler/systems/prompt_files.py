"""This module puts the text of prompt files into the plan, where its digest and the plan diff see it."""

from typing import TypeVar

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.session import Session
from oloproof_schema import limits
from oloproof_schema.base import Model
from oloproof_schema.canonical import fingerprint

M = TypeVar("M", bound=Model)
PROMPT_KEYS = ("prompt", "system_prompt")


def read_prompt_file(session: Session, document: Document, at: DataPath) -> str | None:
    """Without its last line break, which editors add. None if no file is named, or after reporting a problem."""
    written = document.get(*at)
    if not (written and isinstance(written, str) and (name := session.find(document, at))):
        return None
    path = session.root / name
    try:
        if path.stat().st_size > limits.SPEC_BYTES:
            document.report(at, f"`{written}` is over the limit of {limits.SPEC_BYTES // 10**6} MB")
        elif (text := path.read_text("utf-8-sig").removesuffix("\n")).strip():
            # By meaning, so that the line endings of a checkout do not count.
            session.add_input(name, "spec", fingerprint("prompt", text))
            return text
        else:
            document.report(at, f"`{written}` is empty")
    except UnicodeDecodeError:
        document.report(at, f"`{written}` is not UTF-8 text", "save the file as UTF-8")
    except OSError as error:
        document.report(at, f"cannot read `{written}`: {error.strerror}")
    return None


def with_prompt_files(session: Session, document: Document, at: DataPath, spec: M) -> M:
    """Moving a prompt into a file then changes nothing."""
    for key in PROMPT_KEYS:
        if getattr(spec, file_key := f"{key}_file"):
            if getattr(spec, key):
                document.report((*at, file_key), f"`{key}` and `{file_key}` cannot be used together", key=True)
            if text := read_prompt_file(session, document, (*at, file_key)):
                spec = spec.model_copy(update={key: text, file_key: None})
    return spec
