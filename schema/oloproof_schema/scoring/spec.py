"""How outputs are scored. Each evaluator gives one metric, named by its `criterion`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from oloproof_schema.base import CallableName, Choice, Model, Name, Range, Seconds, Text
from oloproof_schema.systems.endpoint import EndpointSpec

_LABELS = "The file of labels that validate it. Default: `labels/CRITERION.jsonl`."


class Evaluator(Model):
    criterion: Name = Field(description="The metric's name, which rules refer to.")
    description: str | None = Field(default=None, description="Markdown shown beside the metric in reports.")
    on_execution_error: Literal["missing", "fail"] = Field(
        default="missing", description="What a case counts as when the system gave no output."
    )


class FieldEvaluator(Evaluator):
    field: Text | None = Field(default=None, description="The dotted path to read in the output. Default: all of it.")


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
    field: Text | None = Field(default="label", description="The dotted path of the prediction; null is all of it.")


class PredictiveCorrect(PredictiveEvaluator):
    """Accuracy."""

    type: Literal["predictive_correct"] = Field(description="The kind of evaluator.")
    positive: Any = Field(default=None, description="Not needed for accuracy; allowed so that evaluators can share it.")


class PredictiveClassRate(PredictiveEvaluator):
    """Precision, over the cases predicted positive, or recall, over those that are positive."""

    type: Literal["predictive_precision", "predictive_recall"] = Field(description="The kind of evaluator.")
    positive: Any = Field(description="The label of the positive class.")


class PredictiveAbsoluteError(PredictiveEvaluator):
    """Mean absolute error."""

    type: Literal["predictive_absolute_error"] = Field(description="The kind of evaluator.")
    target_range: Range = Field(description="The lowest and highest possible target.")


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

    @model_validator(mode="after")
    def _has_a_criterion(self) -> Self:
        if not self.criterion:
            measured = "flips" if self.passes_when == "flipped" else self.relation
            object.__setattr__(self, "criterion", f"{measured}_under_{self.transform}"[:100])
        return self


EvaluatorSpec = Annotated[
    ExactMatch
    | Contains
    | Regex
    | JsonSchema
    | PredictiveCorrect
    | PredictiveClassRate
    | PredictiveAbsoluteError
    | PythonEvaluator
    | RubricJudge
    | MetamorphicRelation,
    Field(discriminator="type"),
]
