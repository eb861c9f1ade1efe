"""This module defines `drift.yaml`, whose probes notice when a hosted model changes."""

from pathlib import PurePosixPath
from typing import Any, Literal

from pydantic import Field

from oloproof_schema.base import (
    CallableName,
    Choice,
    Model,
    Name,
    Positive,
    Seconds,
    Share,
    SpecVersion,
    Text,
    Texts,
    VariableName,
)
from oloproof_schema.fields import as_text
from oloproof_schema.limits import CONCURRENCY
from oloproof_schema.systems.endpoint import EndpointSpec
from oloproof_schema.systems.spec import HttpSpec

_USUAL_FLOORS = {"jaccard": 0.55, "embedding": 0.9}


class Message(Model):
    """One turn of a conversation."""

    role: Literal["system", "developer", "user", "assistant"] = Field(description="Who speaks.")
    content: Text = Field(description="What they say.")


class Probe(Choice):
    """What to ask, and what every answer to it must keep to."""

    one_of = ("prompt", "prompt_file", "messages", "input")

    id: Name = Field(description="The probe's name in the baseline and in reports.")
    description: str | None = Field(default=None, description="Markdown shown beside the probe in reports.")
    prompt: Text | None = Field(default=None, description="The user message.")
    messages: list[Message] | None = Field(default=None, min_length=1, description="A whole conversation.")
    prompt_file: Text | None = Field(default=None, description="A text file that holds `prompt`.")
    input: Any = Field(default=None, description="What a `system` is given, in place of a prompt.")
    system_prompt: Text | None = Field(default=None, description="A system message sent first.")
    system_prompt_file: Text | None = Field(default=None, description="A text file that holds `system_prompt`.")
    extra_body: dict[str, Any] = Field(
        default={}, description="Request fields such as `tools`. They win over the endpoint's."
    )
    required_tools: Texts = Field(default=[], description="Tools that every answer must call.")
    max_latency_s: Seconds | None = Field(default=None, description="The longest that the median answer may take.")
    max_output_tokens: Positive | None = Field(default=None, description="The most tokens that an answer may use.")
    must_be_json: bool = Field(default=False, description="The answer is JSON, with or without a code fence.")
    required_keys: Texts = Field(default=[], description="The answer is a JSON object with these keys or dotted paths.")
    banned: Texts = Field(default=[], description="Text that the answer must not hold, in any letter case.")
    required_substrings: Texts = Field(default=[], description="Text that the answer must hold, exactly as written.")
    regex: Text | None = Field(default=None, description="A Python regular expression that the answer must match.")
    json_schema: dict[str, Any] | None = Field(
        default=None, alias="schema", description="A JSON Schema that the answer must be valid under."
    )

    @property
    def turns(self) -> list[Message]:
        preamble = [Message(role="system", content=self.system_prompt)] if self.system_prompt else []
        return preamble + (self.messages or [Message(role="user", content=self.prompt or as_text(self.input) or '""')])


class Application(Choice):
    """Your own application: a `callable` or an `http` service."""

    one_of = ("callable", "http")

    callable: CallableName | None = Field(default=None, description="A Python function, as `module:function`.")
    http: HttpSpec | None = Field(default=None, description="An HTTP service.")
    config: dict[str, Any] = Field(default={}, description="Passed as `config=` when the callable takes it.")
    timeout_s: Seconds = Field(default=120, description="How long one call may take.")
    load_timeout_s: Seconds = Field(default=300, description="How long loading the callable may take.")


class Samples(Model):
    """Counts of answers for each probe."""

    baseline: Positive = Field(default=10, le=100, description="Answers recorded by `drift baseline`.")
    check: Positive = Field(default=3, le=30, description="Fresh answers in `drift check`.")


class Similarity(Model):
    """Tells a large change (`drifted`) from a small one (`changed`)."""

    method: Literal["jaccard", "embedding"] = Field(
        default="jaccard", description="The share of words in common, or the cosine of embeddings."
    )
    min: Share | None = Field(default=None, description="The floor. Default: 0.55 for `jaccard`, 0.9 for `embedding`.")
    model: Text | None = Field(default=None, description="The embedding model.")
    base_url: Text | None = Field(default=None, description="The embeddings API. Default: the `endpoint`, and its key.")
    api_key_env: VariableName | None = Field(default=None, description="The variable that holds the embeddings key.")
    headers: dict[str, str] = Field(default={}, description="Extra request headers. Write secrets as `${VAR}`.")
    query: dict[str, str] = Field(default={}, description="Extra query parameters, such as Azure's `api-version`.")

    @property
    def floor(self) -> float:
        return _USUAL_FLOORS[self.method] if self.min is None else self.min


class DriftSpec(Model):
    """Probes that notice when a hosted model changes."""

    version: SpecVersion = Field(default=1, description="The version of this file's format.")
    project: Text = Field(
        default="hosted-model",
        description="The project whose checks these are. An `oloproof.yaml` beside it gives the default.",
    )
    description: str | None = Field(default=None, description="Markdown shown at the top of reports.")
    endpoint: EndpointSpec = Field(default_factory=EndpointSpec, description="The model to watch.")
    endpoints: dict[Name, EndpointSpec] | None = Field(
        default=None, min_length=1, description="Several models by name, each with its own baseline and history."
    )
    system: Application | None = Field(default=None, description="Your own application, in place of an endpoint.")
    baseline: Text = Field(
        default="golden/baseline.json",
        description="The file of recorded answers. A spec that is not `drift.yaml` has `golden/ITS-NAME.json`.",
    )
    logprobs: Literal["auto", False] = Field(
        default="auto", description="`auto` also compares the first token's logprobs, where the endpoint gives them."
    )
    temperature: float | None = Field(default=0, ge=0, description="The sampling temperature; null leaves it out.")
    samples: Samples = Field(default_factory=Samples, description="How many times each probe is asked.")
    alpha: float = Field(
        default=0.01, ge=0.0001, le=0.5, description="How often a check of an unchanged model may report a change."
    )
    similarity: Similarity = Field(default_factory=Similarity, description="Tells a large change from a small one.")
    concurrency: Positive = Field(default=8, le=CONCURRENCY, description="The most calls under way at once.")
    probes: list[Probe] = Field(min_length=1, description="What to ask.")

    @property
    def targets(self) -> list[str]:
        """The names of its `endpoints`, or one empty name when it watches one thing."""
        return list(self.endpoints or [""])

    def of(self, target: str) -> "DriftSpec":
        """As if it watched that target alone."""
        if not self.endpoints:
            return self
        path = PurePosixPath(self.baseline)
        baseline = str(path.with_name(f"{path.stem}.{target}{path.suffix}"))
        return self.model_copy(update={"endpoint": self.endpoints[target], "endpoints": None, "baseline": baseline})
