"""Compiles `oloproof.yaml` and a policy into the plan of a run."""

from typing import Any

from oloproof_compiler.decide_step import decide_step
from oloproof_compiler.document import Document
from oloproof_compiler.evaluator_checks import check_evaluator, metric_of
from oloproof_compiler.leakage_step import leakage_step
from oloproof_compiler.network import Network
from oloproof_compiler.policy_checks import check_policy, check_scopes, check_slice, check_unique
from oloproof_compiler.session import Session
from oloproof_compiler.suite_survey import Survey
from oloproof_compiler.system_checks import check_system
from oloproof_schema.canonical import fingerprint
from oloproof_schema.plans.base import Calls
from oloproof_schema.plans.run import CallStep, Fingerprints, Metric, RunPlan, RunStep, ScoreStep
from oloproof_schema.specs.evaluators import EvaluatorSpec
from oloproof_schema.specs.policy import PolicySpec
from oloproof_schema.specs.project import ProjectSpec
from oloproof_schema.specs.system import SystemSpec


def compile_run(session: Session, config: Document | None, release: Document | None) -> RunPlan | None:
    """Goes as far as it can past each mistake, so that one pass reports them all."""
    survey, network = Survey(session), Network()
    policy = release.validate(PolicySpec) if release else None
    if config is None:
        if release:
            check_policy(release, None, survey)
        return None
    config.keep_as_written("system", "version")
    config.keep_as_written("system", "http", "version")
    project = config.validate(ProjectSpec)

    def part(key: str) -> Any:
        return getattr(project, key) if project else config.salvage(ProjectSpec.model_fields[key].annotation, key)

    evaluators = _evaluators(config, project)
    evaluator_files = [
        name
        for index, evaluator in evaluators.items()
        for name in check_evaluator(session, config, ("evaluators", index), evaluator, survey)
    ]
    for index, path in enumerate(part("slices") or []):
        check_slice(config, ("slices", index), path, survey)
    if release:
        check_policy(release, _metrics(config, evaluators), survey)
    suite = survey.run(config, dataset) if (dataset := part("dataset")) else None
    if release and suite:
        check_scopes(release, survey)
    system = check_system(session, config, spec, network, survey.ids) if (spec := part("system")) else None
    leakage = [leakage_step(session, config, check)] if (check := part("leakage")) else []
    evaluator_digests = {name: session.read_file(name) for name in evaluator_files}
    if session.failed or not (project and release and policy and suite and system):
        return None

    call = CallStep(
        id="system",
        needs=["suite"],
        summary=_describe_call(system.spec, project.concurrency.system),
        system=system.spec,
        concurrency=project.concurrency.system,
    )
    scores = [_score_step(evaluator, project) for evaluator in project.evaluators]
    decide = decide_step(release, policy, project, suite, scores, survey, [step.id for step in (*leakage, *scores)])
    steps: list[RunStep] = [suite, *leakage, call, *scores, decide]
    session.read_spec(config, project)
    session.read_spec(release, policy)
    return RunPlan(
        project=project.project,
        description=project.description,
        inputs=session.inputs,
        calls=Calls(system=0 if system.spec.recorded else -(-suite.cases // (system.spec.batch_size or 1))),
        hosts=sorted(network.hosts),
        secrets=sorted(network.secrets),
        fingerprints=Fingerprints(
            suite=suite.digest, system=system.fingerprint, evaluators=_fingerprint(scores, evaluator_digests)
        ),
        steps=steps,
    )


def _evaluators(config: Document, project: ProjectSpec | None) -> dict[int, EvaluatorSpec]:
    """The valid ones, by their index."""
    check_unique(config, ("evaluators",), "criterion")
    if project:
        return dict(enumerate(project.evaluators))
    salvaged = {index: config.salvage(EvaluatorSpec, "evaluators", index) for index in config.indices("evaluators")}
    return {index: evaluator for index, evaluator in salvaged.items() if evaluator}


def _metrics(config: Document, evaluators: dict[int, EvaluatorSpec]) -> dict[str, Metric | None] | None:
    """None when some evaluator's name cannot be known, as a rule might mean that one."""
    metrics: dict[str, Metric | None] = {}
    for index in config.indices("evaluators"):
        if index in evaluators:
            metrics[evaluators[index].criterion] = metric_of(evaluators[index])
        elif isinstance(name := config.get("evaluators", index, "criterion"), str):
            metrics[name] = None
        else:
            return None
    return metrics or None


def _score_step(evaluator: EvaluatorSpec, project: ProjectSpec) -> ScoreStep:
    return ScoreStep(
        id=f"score:{evaluator.criterion}",
        needs=["system"],
        summary=f"score each output with {evaluator.type}",
        evaluator=evaluator,
        metric=metric_of(evaluator),
        concurrency=project.concurrency.judge,
    )


def _fingerprint(scores: list[ScoreStep], files: dict[str, str | None]) -> str:
    # Defaults are left out, so that a release which adds a key does not make stored evidence stale.
    evaluators = {
        step.metric.name: step.evaluator.model_dump(mode="json", exclude_defaults=True, exclude={"description"})
        for step in scores
    }
    return fingerprint("evaluators", [evaluators, files])


def _describe_call(system: SystemSpec, concurrency: int) -> str:
    if system.recorded:
        return f"take the outputs in {system.recorded}"
    target = system.callable or (system.http.url if system.http else system.chat.model if system.chat else "")
    batches = f" in batches of {system.batch_size:,}" if system.batch_size else ""
    return f"call {target}{batches}, up to {concurrency} at once"
