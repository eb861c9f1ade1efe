"""This module compiles `compare`. Its policy is checked against the metrics that the candidate's run has."""

from pathlib import Path

from oloproof_compiler.release.checks import check_policy
from oloproof_compiler.runs.outline import Outline, apply_overrides
from oloproof_compiler.session import Session
from oloproof_compiler.survey import Survey
from oloproof_files.paths import relative
from oloproof_schema.comparison.plan import CompareStep
from oloproof_schema.plan import Plan, plan_for
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.runs.plan import stored_step
from oloproof_schema.scoring.plan import Metric


def compile_comparison(
    project: Outline, policy_path: Path, candidate: str, baseline: str, metrics: list[Metric]
) -> Plan:
    session = Session(project.path.absolute().parent)
    document = session.checked(session.load(policy_path, "it holds the rules; or name it with --policy"))
    apply_overrides(session, project.overrides, None, document)
    policy = document.validate(PolicySpec)
    check_policy(
        document,
        {metric.name: metric.pointing(project.directions.get(metric.name)) for metric in metrics},
        Survey(session),
    )
    compare = CompareStep(
        id="compare",
        needs=["candidate", "baseline"],
        summary="pair the two runs, and decide the rules that compare them",
        policy=session.checked(policy),
        policy_file=relative(policy_path, session.root),
        what_if=document.written is not None,
        suite=project.suite_digest(),
        directions=project.directions,
    )
    steps = [stored_step("candidate", candidate), stored_step("baseline", baseline, foreign=True), compare]
    return plan_for("compare", project.owner, steps)
