"""How outputs are scored. Each evaluator gives one metric, named by its `criterion`."""

from typing import Annotated, Any, Literal

from pydantic import Field

from oloproof_schema.base import CallableName, Model, Name, Range, Seconds, Text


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
    target_range: Range = Field(description="The lowest and highest possible target. Its width caps each error.")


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
    timeout_s: Seconds = Field(default=120, description="How long one call may take.")


EvaluatorSpec = Annotated[
    ExactMatch
    | Contains
    | Regex
    | JsonSchema
    | PredictiveCorrect
    | PredictiveClassRate
    | PredictiveAbsoluteError
    | PythonEvaluator,
    Field(discriminator="type"),
]
