"""This module compiles evaluators into score steps: one each, or one for each size of a relation's transform."""

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.labels.checks import label_file
from oloproof_compiler.session import Session
from oloproof_compiler.systems.network import Network
from oloproof_schema import limits
from oloproof_schema.metamorphic.plan import RelationStep
from oloproof_schema.scoring.plan import SMALLEST_PROBABILITY, Metric, ScoreStep
from oloproof_schema.scoring.spec import EvaluatorSpec, MetamorphicRelation, PythonEvaluator, RubricJudge
from oloproof_schema.table import repeat_column

_OPENAI = {"base_url": "https://api.openai.com/v1", "api_key_env": "OPENAI_API_KEY"}


def score_steps(
    session: Session,
    document: Document,
    at: DataPath,
    evaluator: EvaluatorSpec,
    metrics: list[Metric],
    network: Network,
    concurrency: int,
) -> list[ScoreStep]:
    labels = rubric = None
    if isinstance(evaluator, RubricJudge):
        if evaluator.provider == "openai":
            unset = {key: value for key, value in _OPENAI.items() if key not in evaluator.model_fields_set}
            evaluator = evaluator.model_copy(update=unset)
        network.add_endpoint(document, at, evaluator)
        rubric = evaluator.rubric_text or _read_rubric(session, document, (*at, "rubric_file"))
    if isinstance(evaluator, RubricJudge) or (isinstance(evaluator, PythonEvaluator) and not evaluator.deterministic):
        labels = label_file(session, document, (*at, "labels"), evaluator.criterion)
    step_type: type[ScoreStep] = RelationStep if isinstance(evaluator, MetamorphicRelation) else ScoreStep
    return [
        step_type(
            id=f"score:{metric.name}",
            needs=[
                *(repeat_column("system", repeat) for repeat in range(1, metric.repeats + 1)),
                *([f"system@{metric.copies.name}"] if metric.copies else []),
            ],
            summary=_describe(evaluator),
            evaluator=evaluator,
            metric=metric,
            concurrency=concurrency,
            labels=labels,
            rubric=rubric,
        )
        for metric in metrics
    ]


def _describe(evaluator: EvaluatorSpec) -> str:
    if isinstance(evaluator, MetamorphicRelation):
        return f"check {evaluator.relation} between each case and its copy"
    if isinstance(evaluator, RubricJudge):
        return f"have {evaluator.model} judge each output"
    if evaluator.type == "log_loss":
        return f"score each output with log_loss, clipping probabilities at {SMALLEST_PROBABILITY:.2g}"
    return f"score each output with {evaluator.type}"


def _read_rubric(session: Session, document: Document, at: DataPath) -> str | None:
    if not (name := session.find(document, at)):
        return None
    path = session.root / name
    try:
        if path.stat().st_size > limits.SPEC_BYTES:
            document.report(at, f"the rubric is over the limit of {limits.SPEC_BYTES // 10**6} MB")
        elif text := path.read_text("utf-8-sig").strip():
            session.read_file(name)
            return text
        else:
            document.report(at, f"`{name}` is empty", "say in it what an output must do to pass")
    except UnicodeDecodeError:
        document.report(at, f"`{name}` is not UTF-8 text", "save the file as UTF-8")
    except OSError as error:
        document.report(at, f"cannot read `{name}`: {error.strerror}")
    return None
