"""Compiles the `leakage` block of a project."""

from oloproof_compiler.document import Document
from oloproof_compiler.session import Session
from oloproof_schema.plans.leakage import LeakageStep
from oloproof_schema.specs.leakage import LeakageSpec


def leakage_step(session: Session, document: Document, check: LeakageSpec) -> LeakageStep:
    found = [session.find(document, ("leakage", "training", index), name) for index, name in enumerate(check.training)]
    training = [name for name in found if name]
    for name in training:
        session.read_file(name)
    return LeakageStep(
        id="leakage",
        needs=["suite"],
        summary=f"look for the cases in {', '.join(training)}",
        check=check.model_copy(update={"training": training}),
    )
