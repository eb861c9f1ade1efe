"""Compiles the `leakage` block of a project."""

from oloproof_compiler.document import Document
from oloproof_compiler.session import Session
from oloproof_schema.errors import Diagnostic, Place
from oloproof_schema.plans.leakage import LeakageStep
from oloproof_schema.specs.leakage import LeakageSpec


def leakage_step(session: Session, document: Document, check: LeakageSpec) -> LeakageStep:
    return step_of(session, check.model_copy(update={"training": declared_training(session, document, check)}))


def declared_training(session: Session, document: Document, check: LeakageSpec) -> list[str]:
    if not check.training:
        document.report(("leakage", "training"), "`training` names no file", "list the training data")
    found = [session.find(document, ("leakage", "training", index), name) for index, name in enumerate(check.training)]
    return [name for name in found if name]


def step_of(session: Session, check: LeakageSpec) -> LeakageStep:
    """`check` names its files from the project's folder."""
    training = list(dict.fromkeys(check.training))
    for name in training:
        if any(item.path == name and item.kind == "suite" for item in session.inputs):
            session.problems.append(Diagnostic("this is the suite itself", Place(name), "name the training data"))
        elif not session.read_file(name) and not session.failed:
            hint = "save it first, since a record holds the digest of what was checked"
            session.problems.append(Diagnostic("the training data must be a file or a folder", Place(name), hint))
    near = " and their near duplicates" if check.near else ""
    return LeakageStep(
        id="leakage",
        needs=["suite"],
        summary=f"look for the cases{near} in {', '.join(training)}",
        check=check.model_copy(update={"training": training}),
    )
