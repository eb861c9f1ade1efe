"""This module compiles a policy into the last step of a run, with what each rule can decide on this suite."""

from bisect import bisect_left
from math import ceil, log

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.release.checks import check_policy
from oloproof_compiler.session import Session
from oloproof_compiler.survey import Survey
from oloproof_compiler.yaml_nodes import Node
from oloproof_files.paths import relative
from oloproof_schema.canonical import decode
from oloproof_schema.errors import counted
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.release.decide import DecideStep, Outlook
from oloproof_schema.release.spec import CountRule, IntervalRule, PolicySpec
from oloproof_schema.runs.spec import ProjectSpec
from oloproof_schema.runs.suite import SuiteStep
from oloproof_schema.scoring.plan import Metric, ScoreStep
from oloproof_schema.scoring.spec import ClassMetric
from oloproof_schema.slices import slice_value
from oloproof_stats.binomial import clears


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
    declared = [step.copies for step in transforms if step.perturb.declared and not step.asserted_by]
    outlooks: list[Outlook] = []
    for index, rule in enumerate(policy.rules):
        score, at = by_metric[rule.metric], ("rules", index)
        if score.metric.kind == "weighted" and not policy.allow_approximate_methods:
            message = f"this rule can never pass, as the interval of `{rule.metric}` is approximate"
            document.report((*at, "id"), message, "set `allow_approximate_methods: true`", severity="warning")
        if not isinstance(rule, IntervalRule | CountRule):
            continue
        cases = _cases_in(rule, score, suite, survey)
        obstacle = _obstacle(policy, project, suite, rule, cases) if isinstance(rule, IntervalRule) else None
        if (copies := score.metric.copies) and copies in declared:
            hint = "say who vouches for it with `asserted_by`, or remove this rule"
            obstacle = f"no one can verify that `{copies.transform}` keeps meaning", hint
        if obstacle:
            document.report((*at, "id"), f"this rule can never pass, as {obstacle[0]}", obstacle[1], severity="warning")
        elif (
            cases
            and score.metric.passes_or_fails
            and score.metric.repeats == 1
            and (isinstance(rule, CountRule) or not suite.groups)
        ):
            outlooks.append(outlook_of(rule, score.metric, cases, policy.confidence_level))
            warn_if_hopeless(document, at, rule, outlooks[-1], policy.confidence_level)
    written = _as_written(document, document.written, scores) if document.written else policy
    return DecideStep(
        id="decide",
        needs=needs,
        summary=f"decide {counted(len(policy.rules), 'rule')} at {policy.confidence_level * 100:g}% confidence",
        policy=policy,
        slices=project.slices,
        min_slice_support=project.min_slice_support,
        outlooks=outlooks,
        policy_file=relative(document.path, survey.session.root),
        what_if=written != policy,
        written_policy=None if written == policy else written,
    )


def _as_written(document: Document, root: Node, scores: list[ScoreStep]) -> PolicySpec | None:
    """None if only `--set` makes the policy valid."""
    session = Session(document.path.parent)
    document = Document(document.path, root, session.problems)
    policy = document.validate(PolicySpec)
    check_policy(document, {step.metric.name: step.metric for step in scores}, Survey(session))
    return None if session.failed else policy


def _cases_in(rule: IntervalRule | CountRule, score: ScoreStep, suite: SuiteStep, survey: Survey) -> int | None:
    """None when the count depends on the outputs, as it does for precision."""
    if isinstance(spec := score.evaluator, ClassMetric) and spec.is_rate:
        if rule.scope or spec.measures == "precision":
            return None
        labels = survey.labels(spec.expected_path).items()
        return sum(count for label, count in labels if slice_value(decode(label)) == slice_value(spec.positive))
    return survey.scope(rule.conditions)[True] if rule.scope else suite.cases


def _obstacle(
    policy: PolicySpec, project: ProjectSpec, suite: SuiteStep, rule: IntervalRule, cases: int | None
) -> tuple[str, str] | None:
    if cases == 0:
        return (
            ("no case meets all its conditions", "check `scope`")
            if rule.scope
            else ("no case is of the positive class", "check `positive`")
        )
    if rule.scope and cases and cases < project.min_slice_support:
        return f"its slice has {counted(cases, 'case')}", f"`min_slice_support` is {project.min_slice_support}"
    if suite.groups and suite.groups < policy.min_clusters:
        return f"the suite has {counted(suite.groups, 'group')}", f"`min_clusters` is {policy.min_clusters}"
    if suite.groups and not policy.allow_approximate_methods:
        return "the interval for a grouped suite is approximate", "set `allow_approximate_methods: true`"
    return None


def outlook_of(rule: IntervalRule | CountRule, metric: Metric, cases: int, confidence: float) -> Outlook:
    if isinstance(rule, CountRule):
        rising = not metric.lower_is_better
        low_ends = high_starts = max(cases - rule.max_failures, 0) if rising else min(rule.max_failures, cases) + 1
    else:
        rising = rule.min is not None
        threshold = rule.min if rule.min is not None else rule.max or 0
        counts = range(cases + 1)
        high_starts = bisect_left(counts, True, key=lambda count: clears(count, cases, threshold, confidence))
        low_ends = bisect_left(counts, True, key=lambda n: not clears(cases - n, cases, 1 - threshold, confidence))
        # A bound equal to the threshold passes, and never fails.
        if threshold in (0, 1):
            low_ends, high_starts = _at_the_edge(rising, threshold, cases)
    low, middle, high = _span(0, low_ends), _span(low_ends, high_starts), _span(high_starts, cases + 1)
    return Outlook(
        rule_id=rule.id, cases=cases, passes=high if rising else low, undecided=middle, fails=low if rising else high
    )


def _at_the_edge(rising: bool, threshold: float, cases: int) -> tuple[int, int]:
    if rising:
        return (0, 0) if threshold == 0 else (cases, cases + 1)
    return (0, 1) if threshold == 0 else (cases + 1, cases + 1)


def _span(start: int, stop: int) -> list[int] | None:
    return [start, stop - 1] if start < stop else None


def warn_if_hopeless(
    document: Document, at: DataPath, rule: IntervalRule | CountRule, outlook: Outlook, confidence: float
) -> None:
    if isinstance(rule, CountRule):
        if outlook.fails is None:
            message = f"this rule cannot fail on {outlook.cases:,} cases"
            document.report((*at, "max_failures"), message, "lower `max_failures`", severity="warning")
    elif outlook.passes is None:
        key, needed = ("min", rule.min) if rule.min is not None else ("max", 1 - (rule.max or 0))
        if needed < 1:
            hint = f"even with no failures it needs {ceil(log((1 - confidence) / 2) / log(needed)):,} cases"
        else:
            hint = "no interval shows perfection; use `kind: observed_count` with `max_failures: 0`"
        document.report((*at, key), f"this rule can never pass on {outlook.cases:,} cases", hint, severity="warning")
