"""Compiles a policy into the last step of a run."""

from oloproof_compiler.document import Document
from oloproof_compiler.evaluator_checks import class_slice
from oloproof_compiler.outlook import outlook_of, warn_if_hopeless
from oloproof_compiler.suite_survey import Survey
from oloproof_schema.plans.run import DecideStep, Outlook, ScoreStep, TransformStep
from oloproof_schema.plans.suite import SuiteStep
from oloproof_schema.slices import split_scope
from oloproof_schema.specs.evaluators import PredictiveClassRate
from oloproof_schema.specs.policy import CountRule, IntervalRule, PolicySpec
from oloproof_schema.specs.project import ProjectSpec
from oloproof_schema.wording import counted


def decide_step(
    document: Document,
    policy: PolicySpec,
    project: ProjectSpec,
    suite: SuiteStep,
    scores: list[ScoreStep],
    transforms: list[TransformStep],
    survey: Survey,
    needs: list[str],
) -> DecideStep:
    by_metric = {step.metric.name: step for step in scores}
    declared = [step.copies for step in transforms if step.perturb.declared]
    outlooks: list[Outlook] = []
    for index, rule in enumerate(policy.rules):
        if not isinstance(rule, IntervalRule | CountRule):
            continue
        score, at = by_metric[rule.metric], ("rules", index)
        cases = _cases_in(rule, score, suite, survey)
        obstacle = _obstacle(policy, project, suite, rule, cases) if isinstance(rule, IntervalRule) else None
        if (copies := score.metric.copies) and copies in declared:
            hint = "its rate is reported without a rule; remove this one"
            obstacle = f"no one can verify that `{copies.transform}` keeps meaning", hint
        if obstacle:
            document.report((*at, "id"), f"this rule can never pass, as {obstacle[0]}", obstacle[1], severity="warning")
        elif cases and score.metric.kind == "rate" and (isinstance(rule, CountRule) or not suite.groups):
            outlooks.append(outlook_of(rule, score.metric, cases, policy.confidence_level))
            warn_if_hopeless(document, at, rule, outlooks[-1], policy.confidence_level)
    return DecideStep(
        id="decide",
        needs=needs,
        summary=f"decide {counted(len(policy.gate_rules), 'rule')} at {policy.confidence_level * 100:g}% confidence",
        policy=policy,
        slices=project.slices,
        min_slice_support=project.min_slice_support,
        outlooks=outlooks,
    )


def _cases_in(rule: IntervalRule | CountRule, score: ScoreStep, suite: SuiteStep, survey: Survey) -> int | None:
    """None when the count depends on the outputs, as it does for precision."""
    if isinstance(score.evaluator, PredictiveClassRate):
        if rule.scope or score.evaluator.type == "predictive_precision":
            return None
        path, value = class_slice(score.evaluator)
    elif rule.scope:
        path, value = split_scope(rule.scope)
    else:
        return suite.cases
    return survey.slice_sizes[path][value]


def _obstacle(
    policy: PolicySpec, project: ProjectSpec, suite: SuiteStep, rule: IntervalRule, cases: int | None
) -> tuple[str, str] | None:
    if cases == 0:
        return "no case is of the positive class", "check `positive`"
    if rule.scope and cases and cases < project.min_slice_support:
        return f"its slice has {counted(cases, 'case')}", f"`min_slice_support` is {project.min_slice_support}"
    if suite.groups and suite.groups < policy.min_clusters:
        return f"the suite has {counted(suite.groups, 'group')}", f"`min_clusters` is {policy.min_clusters}"
    if suite.groups and not policy.allow_approximate_methods:
        return "the interval for a grouped suite is approximate", "set `allow_approximate_methods: true`"
    return None
