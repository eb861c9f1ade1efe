"""This module defines how outputs are scored. Each evaluator gives one metric, named by its `criterion`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from oloproof_schema.base import CallableName, Choice, Model, Name, Positive, Range, Seconds, Text
from oloproof_schema.fields import Answer
from oloproof_schema.systems.endpoint import EndpointSpec

_POSITIVE = "The positive class. Default: 1 or true, where the other class is 0 or false."
_LABELS = "The file of labels that validate it. Default: `labels/CRITERION.jsonl`."


class Evaluator(Model):
    criterion: Name = Field(
        default_factory=str, description="The metric's name, which rules refer to. Default: `type`."
    )
    description: str | None = Field(default=None, description="Markdown shown beside the metric in reports.")
    on_execution_error: Literal["missing", "fail"] = Field(
        default="missing", description="What a case counts as when the system gave no output."
    )

    @model_validator(mode="after")
    def _has_a_criterion(self) -> Self:
        if not self.criterion:
            object.__setattr__(self, "criterion", self._usual_name()[:100])
        return self

    def _usual_name(self) -> str:
        return str(dict(self)["type"])


class FieldEvaluator(Evaluator):
    field: Text | None = Field(default=None, description="The dotted path to read in the output. Default: all of it.")

    @property
    def output_path(self) -> str | None:
        return self.field


class ComparingEvaluator(FieldEvaluator):
    expected_field: Text | None = Field(
        default=None, description="The dotted path to read in the case's `expected`. Default: `field`."
    )

    @property
    def expected_path(self) -> str | None:
        """An `expected_field` of `.` is the whole value."""
        return None if self.expected_field == "." else self.expected_field or self.field


class ExactMatch(ComparingEvaluator):
    """Passes when the output equals the expected value."""

    type: Literal["exact_match"] = Field(description="The kind of evaluator.")
    strip: bool = Field(default=True, description="Ignore white space around text.")
    casefold: bool = Field(default=False, description="Ignore letter case.")


class Contains(ComparingEvaluator):
    """Passes when the output's text or list holds the expected value, or each one of an expected list."""

    type: Literal["contains"] = Field(description="The kind of evaluator.")
    value: Text | None = Field(default=None, description="Text to look for in every case, in place of `expected`.")
    casefold: bool = Field(default=False, description="Ignore letter case.")
    pass_if: Literal["match", "no_match"] = Field(default="match", description="Whether finding it is the pass.")


class Regex(FieldEvaluator):
    """Searches the output's text."""

    type: Literal["regex"] = Field(description="The kind of evaluator.")
    pattern: Text = Field(description="A Python regular expression, found anywhere unless anchored.")
    pass_if: Literal["match", "no_match"] = Field(default="match", description="Whether a match is the pass.")


class JsonSchema(FieldEvaluator):
    """Passes when the output, or the JSON in its text, is valid under a schema."""

    type: Literal["json_schema"] = Field(description="The kind of evaluator.")
    json_schema: dict[str, Any] = Field(alias="schema", description="A JSON Schema. `$ref` must stay within it.")


class PredictiveEvaluator(ComparingEvaluator):
    field: Text | None = Field(
        default="label", description="The dotted path of the prediction. An output that is one value needs none."
    )
    expected_field: Text | None = Field(
        default=None,
        description="The dotted path to read in the case's `expected`. Default: `field`, or its one value.",
    )

    @property
    def measures(self) -> str:
        """Its `type`, under the shorter of two spellings."""
        name = str(dict(self)["type"]).removeprefix("predictive_")
        return {"correct": "accuracy", "absolute_error": "mae"}.get(name, name)

    @property
    def output_path(self) -> str | None:
        return Answer(self.field) if self.field == "label" else self.field

    @property
    def expected_path(self) -> str | None:
        is_whole = self.field is None and dict(self)["type"].startswith("predictive_")
        return super().expected_path if self.expected_field or is_whole else Answer(self.field or "label")


class Accuracy(PredictiveEvaluator):
    """The share of predictions that equal their label."""

    type: Literal["accuracy", "predictive_correct"] = Field(description="The kind of evaluator.")
    positive: Any = Field(default=None, description="Not needed for accuracy; allowed so that evaluators can share it.")


class ClassMetric(PredictiveEvaluator):
    """A metric of predicted classes."""

    type: Literal[
        "precision", "recall", "f1", "balanced_accuracy", "mcc", "predictive_precision", "predictive_recall"
    ] = Field(description="The kind of evaluator.")
    positive: Any = Field(default=None, description=_POSITIVE)
    average: Literal["binary", "macro", "weighted"] = Field(
        default="binary", description="For precision, recall and F1: the positive class alone, or a mean over classes."
    )

    @property
    def is_binary(self) -> bool:
        return self.average == "binary" and self.type not in ("balanced_accuracy", "mcc")

    @property
    def is_rate(self) -> bool:
        return self.is_binary and self.type != "f1"


class ProbabilityMetric(PredictiveEvaluator):
    """A metric of the classes' probabilities, or of a score for the positive class."""

    type: Literal["roc_auc", "average_precision", "log_loss", "brier", "calibration_error"] = Field(
        description="The kind of evaluator."
    )
    field: Text | None = Field(
        default=None,
        description="The dotted path of the probabilities or the score. Default: `probabilities` or `score`.",
    )
    positive: Any = Field(default=None, description=_POSITIVE)
    bins: Positive = Field(default=10, le=50, description="For `calibration_error`, how many bins of equal width.")

    @property
    def ranks(self) -> bool:
        return self.type in ("roc_auc", "average_precision")

    @property
    def expected_path(self) -> str | None:
        return super().expected_path if self.expected_field else Answer("label")


class RegressionMetric(PredictiveEvaluator):
    """A metric of predicted numbers."""

    type: Literal["mae", "rmse", "r2", "mape", "predictive_absolute_error"] = Field(
        description="The kind of evaluator."
    )
    target_range: Range | None = Field(
        default=None, description="The lowest and highest possible target. With it, the interval of `mae` is exact."
    )


class PythonMetric(PredictiveEvaluator):
    """A function of yours that gives one number for the whole suite."""

    type: Literal["python_metric"] = Field(description="The kind of evaluator.")
    callable: CallableName = Field(description="`module:function`. It takes `expected`, `output` and `sample_weight`.")
    direction: Literal["higher", "lower"] | None = Field(default=None, description="Which way is better.")
    timeout_s: Seconds = Field(default=600, description="How long one interval may take.")


class CostMetric(FieldEvaluator):
    """A quantile of the seconds or the tokens that a call took."""

    type: Literal["latency", "tokens"] = Field(description="The kind of evaluator.")
    field: Text | None = Field(
        default=None, description="The dotted path of the number in the output. Default: what Oloproof measured."
    )
    quantile: float = Field(default=0.95, gt=0, lt=1, description="0.5 is the median.")


class PythonEvaluator(Evaluator):
    """A function of yours that scores each case."""

    type: Literal["python"] = Field(description="The kind of evaluator.")
    callable: CallableName = Field(
        description="`module:function`. It takes any of `input`, `output`, `expected` and `metadata`, by name."
    )
    deterministic: bool = Field(
        default=False, description="It applies a fixed rule. Otherwise it decides nothing until labels validate it."
    )
    score_range: Range | None = Field(
        default=None, description="The lowest and highest score, for a mean. Without it, return true or false."
    )
    direction: Literal["higher", "lower"] | None = Field(
        default=None, description="Which end of its scale is better. With a `score_range`, comparisons need it."
    )
    timeout_s: Seconds = Field(default=120, description="How long one call may take.")
    labels: Text | None = Field(default=None, description=_LABELS)
    label_tolerance: float = Field(
        default=0.1, ge=0, lt=1, description="A score agrees with a label within this share of `score_range`."
    )


class RubricJudge(EndpointSpec, FieldEvaluator, Choice):
    """A chat model that passes or fails each output by a rubric. It decides nothing until labels validate it."""

    one_of = ("rubric_text", "rubric_file")

    type: Literal["rubric_judge"] = Field(description="The kind of evaluator.")
    provider: Literal["openai", "openai_compatible"] = Field(
        default="openai_compatible",
        description="With `openai`, `base_url` defaults to OpenAI's API and `api_key_env` to `OPENAI_API_KEY`.",
    )
    rubric_text: Text | None = Field(default=None, description="What an output must do to pass.")
    rubric_file: Text | None = Field(default=None, description="A text file that holds the rubric.")
    temperature: float | None = Field(default=0, ge=0, description="The sampling temperature; null leaves it out.")
    labels: Text | None = Field(default=None, description=_LABELS)


class MetamorphicRelation(FieldEvaluator):
    """Compares each case's output with that of its perturbed copy."""

    type: Literal["metamorphic_relation"] = Field(description="The kind of evaluator.")
    criterion: Name = Field(
        default_factory=str,
        description="The metric's name. Default: `RELATION_under_TRANSFORM`, or `flips_under_TRANSFORM`.",
    )
    relation: Literal["same_label", "same_output", "same_score_within", "score_not_lower", "score_not_higher"] = Field(
        description="What should hold of the copy's output."
    )
    transform: Name = Field(description="The `name` of a transform under `metamorphic`.")
    tolerance: float | None = Field(default=None, ge=0, description="How far a score may move and still hold.")
    passes_when: Literal["held", "flipped"] = Field(
        default="held", description="`flipped` measures the share of cases in which the relation broke."
    )

    def _usual_name(self) -> str:
        return f"{'flips' if self.passes_when == 'flipped' else self.relation}_under_{self.transform}"


EvaluatorSpec = Annotated[
    ExactMatch
    | Contains
    | Regex
    | JsonSchema
    | Accuracy
    | ClassMetric
    | ProbabilityMetric
    | RegressionMetric
    | PythonMetric
    | CostMetric
    | PythonEvaluator
    | RubricJudge
    | MetamorphicRelation,
    Field(discriminator="type"),
]
