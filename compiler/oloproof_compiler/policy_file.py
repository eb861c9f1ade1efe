"""Compiles a policy on its own, against the metrics of a stored run."""

from pathlib import Path

from oloproof_compiler.policy_checks import check_policy
from oloproof_compiler.session import Session
from oloproof_compiler.suite_survey import Survey
from oloproof_schema.errors import InputError
from oloproof_schema.plans.run import Metric
from oloproof_schema.specs.policy import PolicySpec


def compile_policy(path: Path, metrics: list[Metric]) -> PolicySpec:
    session = Session(path.absolute().parent)
    document = session.load(path, "it holds the rules; or name it with --policy")
    policy = document.validate(PolicySpec) if document else None
    if document:
        check_policy(document, {metric.name: metric for metric in metrics}, Survey(session))
    if session.failed or policy is None:
        raise InputError(session.diagnostics())
    return policy
