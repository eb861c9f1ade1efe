"""Cross-checks the system, and finds what makes up its identity."""

import os
import re
from dataclasses import dataclass
from typing import Any

from oloproof_compiler.document import Document
from oloproof_compiler.session import Session
from oloproof_compiler.survey import Survey
from oloproof_compiler.systems.network import Network
from oloproof_compiler.systems.user_code import check_callable
from oloproof_files.paths import relative
from oloproof_files.suite import read_recorded
from oloproof_schema.canonical import fingerprint
from oloproof_schema.systems.endpoint import PLACEHOLDER
from oloproof_schema.systems.spec import SystemSpec

_HOLDS_MODEL = re.compile(r"checkpoint|ckpt|model|weights|adapter", re.IGNORECASE)
_WRITTEN_TO = re.compile(r"(^|_)(cache|logs?|out|output|tmp|temp)($|_)", re.IGNORECASE)


@dataclass
class CheckedSystem:
    spec: SystemSpec
    fingerprint: str
    files: list[str]


def check_system(
    session: Session, document: Document, system: SystemSpec, network: Network, case_ids: set[str]
) -> CheckedSystem:
    code_paths = [
        session.find(document, ("system", "code_paths", index), name) or name
        for index, name in enumerate(system.code_paths)
    ]
    files = [*code_paths, *_files_named_in(session, system.config)]
    recorded = system.recorded and session.find(document, ("system", "recorded"))
    network.add_settings(document, ("system", "config"), system.config)
    if system.callable:
        files += check_callable(session, document, ("system", "callable"))
    elif system.http:
        network.add_service(document, ("system", "http"), "url", system.http.url, system.http.headers)
    elif system.chat:
        network.add_endpoint(document, ("system", "chat"), system.chat)
    elif recorded:
        files.append(recorded)
        _check_recorded(session, document, recorded, case_ids)
    if system.batch_size and not system.callable:
        document.report(("system", "batch_size"), "only a `callable` is batched", "remove `batch_size`", key=True)
    system = system.model_copy(update={"code_paths": code_paths, "recorded": recorded})
    digests = {name: session.read_file(name) for name in files}
    return CheckedSystem(system, fingerprint("system", [system.essence(), digests]), list(filter(digests.get, digests)))


def check_prompt(document: Document, survey: Survey) -> None:
    """Run before the survey."""
    at = ("system", "chat", "prompt")
    if not isinstance(prompt := document.get(*at), str):
        return
    names = [name for found in PLACEHOLDER.finditer(prompt) if (name := found[2] or found[3])]
    if not names:
        document.report(at, "this prompt is the same for every case", "add `{input}`, or `{FIELD}` for one field")
    for name in names:
        if name.partition(".")[0] != "input":
            survey.require_field(document, at, "input", name)


def _files_named_in(session: Session, config: Any, key: str = "") -> list[str]:
    """A checkpoint in `config` counts even when native code opens it, where the worker cannot see."""
    if isinstance(config, dict):
        return [name for key, item in config.items() for name in _files_named_in(session, item, key)]
    if isinstance(config, list):
        return [name for item in config for name in _files_named_in(session, item, key)]
    if not isinstance(config, str) or _WRITTEN_TO.search(key):
        return []
    path = session.root / config
    is_model_folder = (
        _HOLDS_MODEL.search(key) and os.path.isdir(path) and not session.root.is_relative_to(path.resolve())
    )
    return [relative(path, session.root)] if is_model_folder or os.path.isfile(path) else []


def _check_recorded(session: Session, document: Document, name: str, case_ids: set[str]) -> None:
    with session.reading_data():
        lacking = sorted(case_ids - read_recorded(session.root, name).keys())
        if lacking:
            document.report(
                ("system", "recorded"),
                f"{name} has no output for {len(lacking):,} of the {len(case_ids):,} cases, such as `{lacking[0]}`",
                "outputs are matched by `id`, and a case without one counts as missing",
                severity="error" if len(lacking) == len(case_ids) else "warning",
            )
