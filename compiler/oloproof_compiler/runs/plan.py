"""This module compiles `oloproof.yaml` and a policy into the plan of a run."""

from typing import Any

from oloproof_compiler.document import Document
from oloproof_compiler.leakage.plan import leakage_step
from oloproof_compiler.metamorphic.steps import Transforms, with_illustrations
from oloproof_compiler.release.checks import check_policy, check_scopes, check_slice, check_unique
from oloproof_compiler.release.steps import decide_step
from oloproof_compiler.scoring.checks import check_evaluator
from oloproof_compiler.scoring.metrics import classes_of, has_classes, metric_of, with_classes
from oloproof_compiler.scoring.steps import score_steps
from oloproof_compiler.session import Session
from oloproof_compiler.survey import Survey
from oloproof_compiler.systems.checks import CheckedSystem, check_prompt, check_system, with_positive
from oloproof_compiler.systems.network import Network
from oloproof_compiler.systems.variants import RUN_REFERENCE, variant_of
from oloproof_compiler.yaml_nodes import Node
from oloproof_schema.canonical import encode, fingerprint
from oloproof_schema.comparison.plan import ChallengeStep
from oloproof_schema.errors import listed
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.plan import Calls
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.runs.plan import (
    BASELINE,
    BaselineStep,
    CallStep,
    Fingerprints,
    RunPlan,
    RunStep,
    evaluator_essences,
)
from oloproof_schema.runs.spec import ProjectSpec
from oloproof_schema.runs.suite import SuiteStep
from oloproof_schema.scoring.plan import Metric, ScoreStep
from oloproof_schema.scoring.spec import ComparingEvaluator, CostMetric, EvaluatorSpec, MetamorphicRelation, RubricJudge
from oloproof_schema.systems.spec import SystemSpec
from oloproof_schema.table import repeat_column


def compile_run(
    session: Session, config: Document | None, release: Document | None, is_variant: bool = False, frame: bool = False
) -> RunPlan | None:
    """Goes as far as it can past each mistake, so that one pass reports them all. A variant has no baseline."""
    survey, network = Survey(session, frame=frame), Network()
    policy = release.validate(PolicySpec) if release else None
    if config is None:
        if release:
            check_policy(release, None, survey)
        return None
    config.keep_as_written("system", "version")
    config.keep_as_written("system", "http", "version")
    config.keep_as_written("baseline")
    project = config.validate(ProjectSpec)

    def part(key: str) -> Any:
        return getattr(project, key) if project else config.salvage(ProjectSpec.model_fields[key].annotation, key)

    evaluators = _evaluators(config, project)
    files = {
        index: check_evaluator(session, config, ("evaluators", index), evaluator, survey)
        for index, evaluator in evaluators.items()
    }
    transforms = Transforms(session, config)
    transforms.read(survey)
    metrics = {
        index: transforms.metrics_of(("evaluators", index), each)
        if isinstance(each, MetamorphicRelation)
        else [metric_of(each, project.system.repeats if project else 1)]
        for index, each in evaluators.items()
    }
    _check_default_names(config, metrics)
    lanes = project.concurrency.judge if project else 1
    placed = [
        (index, step.model_copy(update={"files": files[index]}))
        for index, each in evaluators.items()
        for step in score_steps(session, config, ("evaluators", index), each, metrics[index] or [], network, lanes)
    ]
    for index, path in enumerate(part("slices") or []):
        check_slice(config, ("slices", index), path, survey)
    if release:
        check_policy(release, _metrics(config, metrics), survey)
    check_prompt(session, config, survey)
    survey.needs_ids = bool(config.get("system", "recorded"))
    suite = survey.run(config, dataset) if (dataset := part("dataset")) else None
    if release and suite:
        check_scopes(release, survey)
    scores = [with_classes(config, ("evaluators", index), step, survey) for index, step in placed]
    comparing = [each for each in evaluators.values() if isinstance(each, ComparingEvaluator)]
    classes = [label for each in comparing if has_classes(config, each) for label in classes_of(each, survey)]
    spec = (spec := part("system")) and with_positive(config, spec, scores, classes)
    system = check_system(session, config, spec, network, survey.ids) if spec else None
    copies = transforms.steps(warn_of_unused=not session.failed)
    if copies and system and system.spec.recorded:
        hint = "relations need a `callable`, `http` or `chat` system"
        config.report(("system", "recorded"), "recorded outputs cannot answer for perturbed copies", hint, key=True)
    infinite = [name for name, dtype in suite.dtypes.items() if dtype.has_infinity] if suite else []
    if infinite and system and (copies or not system.spec.takes_tables):
        hint = "only a system that takes tables, with no relations, can be given one"
        config.report(("dataset",), f"column `{infinite[0]}` holds an infinite number, which JSON cannot carry", hint)
    leakage = [leakage_step(session, config, check)] if (check := part("leakage")) else []
    evaluator_digests = {name: session.read_file(name) for names in files.values() for name in names}
    if session.failed or not (project and release and policy and suite and system):
        return None

    if system.spec.model:
        suite = suite.model_copy(update={"classes": list({encode(label): label for label in classes}.values())})
    baseline = [] if is_variant or project.baseline is None else [_baseline_step(session, config, release, suite)]
    if session.failed:
        return None
    opponents = [step.plan for step in baseline if step.plan]
    for item in (item for plan in opponents for item in plan.inputs if item.kind != "spec"):
        session.add_input(item.path, item.kind, item.digest)
    is_metered = any(isinstance(each, CostMetric) and not each.field for each in evaluators.values())
    calls = _call_steps(system, project.concurrency.system, copies, is_metered)
    scores = with_illustrations(scores, copies)
    needs = [step.id for step in (*leakage, suite, *calls, *scores, *baseline) if not isinstance(step, TransformStep)]
    decide = decide_step(release, policy, project, suite, scores, copies, survey, needs)
    # The leakage check comes first, so that a malformed training row is met before anything is stored.
    steps: list[RunStep] = [*leakage, suite, *calls, *scores, *baseline, decide]
    if baseline:
        steps.append(
            ChallengeStep(
                id="compare",
                needs=[decide.id, BASELINE],
                summary="pair it with the baseline, and decide the rules that compare them",
            )
        )
    session.read_spec(config, project)
    session.read_spec(release, policy)
    return RunPlan(
        project=project.project,
        spec_file=config.path.name,
        description=project.description,
        inputs=session.inputs,
        calls=_most_calls(system.spec, suite.cases, len(copies), scores, opponents),
        hosts=sorted(network.hosts.union(*(plan.hosts for plan in opponents))),
        secrets=sorted(network.secrets.union(*(plan.secrets for plan in opponents))),
        fingerprints=Fingerprints(
            suite=suite.digest,
            system=system.fingerprint,
            evaluators=fingerprint("evaluators", [evaluator_essences(steps), evaluator_digests]),
        ),
        steps=steps,
    )


def _baseline_step(session: Session, config: Document, release: Document, suite: SuiteStep) -> BaselineStep:
    node = config.node((BASELINE,))
    assert node
    if not isinstance(node.value, dict):
        if not RUN_REFERENCE.fullmatch(node.value):
            hint = "write `latest`, `latest~N`, the start of a run id, or a mapping such as `{model: FILE}`"
            config.report((BASELINE,), f"`{node.value}` is not a baseline", hint)
        return BaselineStep(id=BASELINE, summary=f"take the run {node.value}", reference=node.value)
    variant = variant_of(config, node)
    for key in (key for key in ("name", "version") if key not in node.children):
        variant.graft(("system", key), Node(BASELINE if key == "name" else None, node.place))
    plan = compile_run(session.for_another_plan(), variant, release, is_variant=True, frame=suite.dataset.frame)
    kept = {key: child for key, child in node.children.items() if key in ("model", "callable", "recorded", "threshold")}
    shown = (
        ", ".join(f"{key}={child.value}" for key, child in kept.items()) or f"its own {listed(map(str, node.children))}"
    )
    return BaselineStep(id=BASELINE, summary=f"run the same evaluators on the baseline, with {shown}", plan=plan)


def _evaluators(config: Document, project: ProjectSpec | None) -> dict[int, EvaluatorSpec]:
    """The valid ones, by their index."""
    check_unique(config, ("evaluators",), "criterion")
    if project:
        return dict(enumerate(project.evaluators))
    salvaged = {index: config.salvage(EvaluatorSpec, "evaluators", index) for index in config.indices("evaluators")}
    return {index: evaluator for index, evaluator in salvaged.items() if evaluator}


def _metrics(config: Document, given: dict[int, list[Metric] | None]) -> dict[str, Metric | None] | None:
    """None when some evaluator's names cannot be known, as a rule might mean one of those."""
    metrics: dict[str, Metric | None] = {}
    for index in config.indices("evaluators"):
        kind = config.get("evaluators", index, "type")
        name = config.get("evaluators", index, "criterion")
        if known := given.get(index):
            metrics |= {metric.name: metric for metric in known}
        elif isinstance(name, str) and kind != "metamorphic_relation":
            metrics[name] = None
        else:
            return None
    return metrics or None


def _check_default_names(config: Document, given: dict[int, list[Metric] | None]) -> None:
    """Criteria that are written out are checked where they stand."""
    first: dict[str, int] = {}
    for index, name in ((index, metric.name) for index, metrics in given.items() for metric in metrics or ()):
        written = {config.get("evaluators", each, "criterion") for each in (first.setdefault(name, index), index)}
        if first[name] != index and (None in written or len(written) > 1):
            line = config.place(("evaluators", first[name])).line
            message = f"the evaluator on line {line} already gives the metric `{name}`"
            config.report(("evaluators", index, "criterion"), message, "give one of them another `criterion`")


def _call_steps(
    system: CheckedSystem, concurrency: int, transforms: list[TransformStep], is_metered: bool
) -> list[RunStep]:
    """Copies are called as soon as they are made, so only one set of image files is on disk at a time."""
    summary = _describe_call(system.spec, concurrency)
    call = CallStep(
        id="system",
        needs=["suite"],
        summary=summary,
        system=system.spec,
        concurrency=concurrency,
        files=system.files,
        metered=is_metered,
    )
    steps: list[RunStep] = [call]
    for repeat in range(2, system.spec.repeats + 1):
        again = {"id": repeat_column(call.id, repeat), "needs": [call.id], "summary": "call it again", "repeat": repeat}
        steps.append(call.model_copy(update=again))
    for step in transforms:
        name, summary = step.copies.name, "call it on each copy that differs from its case"
        changes = {"id": f"system@{name}", "needs": [call.id, step.id], "summary": summary, "copies": name}
        steps += [step, call.model_copy(update=changes)]
    return steps


def _most_calls(system: SystemSpec, cases: int, copies: int, scores: list[ScoreStep], others: list[RunPlan]) -> Calls:
    each_pass = 0 if system.recorded else -(-cases // (system.rows_per_call or 1))
    judges = sum(isinstance(step.evaluator, RubricJudge) for step in scores)
    return Calls(
        system=each_pass * (system.repeats + copies) + sum(plan.calls.system for plan in others),
        judge=cases * judges * system.repeats + sum(plan.calls.judge for plan in others),
    )


def _describe_call(system: SystemSpec, concurrency: int) -> str:
    if system.recorded:
        return f"take the outputs in {system.recorded}"
    target = (
        system.model
        or system.callable
        or (system.http.url.partition("?")[0] if system.http else system.chat.model if system.chat else "")
    )
    batches = f" in batches of {system.batch_size:,}" if system.batch_size else ""
    return f"call {target}{batches}, up to {concurrency} at once"
