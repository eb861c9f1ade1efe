"""This module defines the system under test."""

from typing import Any, Literal

from pydantic import Field

from oloproof_schema.base import AsWritten, CallableName, Choice, Count, Model, Positive, Seconds, Share, Text, Texts
from oloproof_schema.reading import Encoding
from oloproof_schema.systems.endpoint import ChatSpec


class HttpSpec(Model):
    """A service that takes each input as its JSON body and answers in JSON."""

    url: Text = Field(description="The address to call. It may hold `${VAR}`.")
    method: Literal["POST", "PUT", "PATCH", "GET"] = Field(default="POST", description="The HTTP method.")
    headers: dict[str, str] = Field(default={}, description="Request headers. Write secrets as `${VAR}`.")
    output_path: Text | None = Field(default=None, description="The dotted path of the output within the reply.")
    version: AsWritten | None = Field(default=None, description="A label for the deployed model.")
    timeout_s: Seconds | None = Field(default=None, description="How long one request may take. Default: the system's.")
    retries: Count = Field(default=2, le=10, description="Further attempts after a 408, 429, 502 to 504 or lost link.")


class SystemSpec(Choice):
    """The model to measure: one of `model`, `callable`, `http`, `chat` and `recorded`."""

    one_of = ("model", "callable", "http", "chat", "recorded")

    name: Text | None = Field(default=None, description="The name that reports show.")
    version: AsWritten | None = Field(default=None, description="A label for people. It never stands in for a run.")
    model: Text | None = Field(
        default=None,
        description="A saved model: a joblib or pickle file with scikit-learn's API, an ONNX file or an MLflow folder.",
    )
    threshold: Share | None = Field(
        default=None, description="A `model` predicts the positive class from this probability up."
    )
    positive: Any = Field(
        default=None, description="The class that `threshold` is on. Default: the evaluators' `positive`."
    )
    callable: CallableName | None = Field(default=None, description="A Python function, as `module:function`.")
    http: HttpSpec | None = Field(default=None, description="An HTTP service.")
    chat: ChatSpec | None = Field(default=None, description="A chat model on an OpenAI-compatible endpoint.")
    recorded: Text | None = Field(default=None, description="A data file of `{id, output}` rows made elsewhere.")
    encoding: Encoding = Field(default=None, description="The encoding of `recorded`. Default: UTF-8.")
    config: dict[str, Any] = Field(default={}, description="Passed as `config=` when the callable takes it.")
    code_paths: Texts = Field(default=[], description="Files and folders that are part of the system's identity.")
    ignore: Texts = Field(default=[], description="Globs of project files whose changes do not make a run stale.")
    timeout_s: Seconds = Field(default=120, description="How long one call may take.")
    load_timeout_s: Seconds = Field(default=300, description="How long loading the model or the callable may take.")
    batch_size: Positive | None = Field(
        default=None, description="A call takes up to this many inputs and returns as many outputs."
    )
    batch_format: Literal["pandas", "numpy", "list"] | None = Field(
        default=None, description="The callable takes many inputs at once, as a DataFrame, an array or a list."
    )
    repeats: Positive = Field(
        default=1, le=100, description="Call it this many times on each case, whose score is then the mean."
    )

    @property
    def takes_tables(self) -> bool:
        return bool(self.model) or self.batch_format in ("pandas", "numpy")

    @property
    def rows_per_call(self) -> int | None:
        """None when it takes one input alone."""
        return self.batch_size or (65_536 if self.takes_tables else 1024 if self.batch_format else None)

    @property
    def runs_here(self) -> bool:
        return bool(self.model or self.callable)

    def essence(self) -> dict[str, Any]:
        return {key: value for key, value in super().essence().items() if key != "ignore"}
