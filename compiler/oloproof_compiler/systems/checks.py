"""This module cross-checks the system, and finds what makes up its identity."""

from dataclasses import dataclass
from typing import Any

from oloproof_compiler.document import Document
from oloproof_compiler.session import Session
from oloproof_compiler.survey import Survey
from oloproof_compiler.systems.network import Network
from oloproof_compiler.systems.prompt_files import PROMPT_KEYS, read_prompt_file, with_prompt_files
from oloproof_compiler.systems.user_code import check_callable
from oloproof_files.named import paths_named_in
from oloproof_files.suite import read_recorded
from oloproof_schema.canonical import fingerprint
from oloproof_schema.fields import class_name
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.systems.endpoint import PLACEHOLDER
from oloproof_schema.systems.spec import SystemSpec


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
    files = list(code_paths)
    recorded = system.recorded and session.find(document, ("system", "recorded"))
    network.add_settings(document, ("system", "config"), system.config)
    model = system.model and _check_model(session, document)
    if model:
        files.append(model)
    elif system.callable:
        files += check_callable(session, document, ("system", "callable"))
    elif system.http:
        network.add_service(document, ("system", "http"), "url", system.http.url, system.http.headers)
    elif system.chat:
        network.add_endpoint(document, ("system", "chat"), system.chat)
        system = system.model_copy(
            update={"chat": with_prompt_files(session, document, ("system", "chat"), system.chat)}
        )
    elif recorded:
        files.append(recorded)
        _check_recorded(session, document, recorded, system.encoding, case_ids)
    applies = {
        "batch_size": (system.runs_here, "only a `callable` or a `model` is batched"),
        "batch_format": (system.callable, "only a `callable` has a `batch_format`"),
        "threshold": (system.model, "only a `model` has a `threshold`"),
        "positive": (system.threshold is not None, "`positive` here only serves `threshold`"),
        "repeats": (not system.recorded, "recorded outputs cannot be repeated"),
    }
    for key in (key for key in system.essence() if key in applies and not applies[key][0]):
        document.report(("system", key), applies[key][1], f"remove `{key}`", key=True)
    system = system.model_copy(update={"code_paths": code_paths, "recorded": recorded, "model": model})
    digests = {name: session.read_file(name) for name in files}
    for name in paths_named_in(system.config, session.root):
        if (session.root / name).is_file():
            session.read_file(name, "named")
    return CheckedSystem(system, fingerprint("system", [system.essence(), digests]), list(filter(digests.get, digests)))


def _check_model(session: Session, document: Document) -> str | None:
    """By its name and first bytes alone, since loading a pickle runs code."""
    if not (name := session.find(document, at := ("system", "model"))):
        return None
    path = session.root / name
    if path.is_dir() and not (path / "MLmodel").is_file():
        document.report(at, f"`{name}` is a folder with no `MLmodel` file", "name an MLflow model's folder, or a file")
    elif path.is_file() and session.read_file(name):
        with path.open("rb") as file:
            if file.read(30).startswith(b"version https://git-lfs"):
                document.report(at, f"`{name}` is a Git LFS pointer", "fetch the model with `git lfs pull`")
    return name


def with_positive(document: Document, system: SystemSpec, scores: list[ScoreStep], classes: list[Any]) -> SystemSpec:
    """Settles the class that a `threshold` is on."""
    if system.threshold is None or system.positive is not None:
        return system
    named = {class_name(p): p for step in scores if (p := getattr(step.evaluator, "positive", None)) is not None}
    named = named or {"1": 1} if set(map(class_name, classes)) <= {"0", "1"} else named
    if len(named) != 1:
        document.report(
            ("system", "threshold"), "cannot tell which class `threshold` is on", "add `positive` beside it", key=True
        )
    return system.model_copy(update={"positive": next(iter(named.values()), None)})


def check_prompt(session: Session, document: Document, survey: Survey) -> None:
    """Run before the survey."""
    varies = False
    for key in reversed(PROMPT_KEYS):
        at = ("system", "chat", key)
        if not isinstance(prompt := document.get(*at), str):
            prompt = read_prompt_file(session, document, at := ("system", "chat", f"{key}_file"))
        names = [name for found in PLACEHOLDER.finditer(prompt or "") if (name := found[2] or found[3])]
        varies |= bool(names)
        if prompt and key == "prompt" and not varies:
            document.report(at, "this prompt is the same for every case", "add `{input}`, or `{FIELD}` for one field")
        for name in names:
            if name.partition(".")[0] != "input":
                survey.require_field(document, at, "input", name)


def _check_recorded(session: Session, document: Document, name: str, encoding: str | None, case_ids: set[str]) -> None:
    with session.reading_data():
        lacking = sorted(case_ids - read_recorded(session.root, name, encoding).keys())
        if lacking:
            document.report(
                ("system", "recorded"),
                f"{name} has no output for {len(lacking):,} of the {len(case_ids):,} cases, such as `{lacking[0]}`",
                "outputs are matched by `id`, and a case without one counts as missing",
                severity="error" if len(lacking) == len(case_ids) else "warning",
            )
