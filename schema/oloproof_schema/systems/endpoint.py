"""This module defines an OpenAI-compatible endpoint, as probes, judges and `chat` systems name it."""

import re
from typing import Any, Literal

from pydantic import Field, model_validator

from oloproof_schema.base import Count, Model, Positive, Seconds, Text, VariableName

DEFAULT_URL = "${LLM_API_URL}"
DEFAULT_KEY = "LLM_API_KEY"
_FIELD = r"([^\W\d][\w.-]*(?: [\w.-]+)*)"
PLACEHOLDER = re.compile(rf"\\(\{{)|\{{\{{ *{_FIELD} *\}}\}}|\{{{_FIELD}\}}")
"""An escaped brace, `{{ field }}` or `{field}`. Other braces, as in a JSON example, are text."""


class EndpointSpec(Model):
    """An OpenAI-compatible endpoint."""

    base_url: Text = Field(default=DEFAULT_URL, description="The API's address, with or without `/v1`.")
    model: Text = Field(default="${LLM_MODEL}", description="The model to ask for.")
    api_key_env: VariableName | None = Field(
        default=DEFAULT_KEY,
        description="The environment variable that holds the key. Only `LLM_API_KEY` may be unset. "
        "It is the default for `${LLM_API_URL}` alone: any other address gets no key unless one is named here.",
    )
    headers: dict[str, str] = Field(default={}, description="Extra request headers. Write secrets as `${VAR}`.")
    query: dict[str, str] = Field(default={}, description="Extra query parameters, such as Azure's `api-version`.")
    max_tokens: Positive | None = Field(default=None, description="The longest answer. Sent only when set.")
    extra_body: dict[str, Any] = Field(default={}, description="Extra fields for the request body.")
    timeout_s: Seconds = Field(default=120, description="How long one request may take.")
    retries: Count = Field(default=2, le=10, description="Further attempts after a 408, 409, 429, 5xx or lost link.")

    @model_validator(mode="before")
    @classmethod
    def _keep_default_key_at_its_host(cls, written: Any) -> Any:
        if isinstance(written, dict) and str(written.get("base_url", DEFAULT_URL)).partition("/")[0] != DEFAULT_URL:
            return {"api_key_env": None, **written}
        return written


class ChatSpec(EndpointSpec):
    """A chat model as the system under test."""

    prompt: Text | None = Field(
        default=None,
        description="The user message, in which `{field}` is a field of the input and `{input}` is all of it. "
        "Default: the input itself, as text or as a list of messages.",
    )
    prompt_file: Text | None = Field(default=None, description="A text file that holds `prompt`.")
    system_prompt: Text | None = Field(
        default=None, description="A system message sent before every prompt. Its fields are filled in too."
    )
    system_prompt_file: Text | None = Field(default=None, description="A text file that holds `system_prompt`.")
    temperature: float | None = Field(default=0, ge=0, description="The sampling temperature; null leaves it out.")
    output: Literal["text", "json", "full"] = Field(
        default="text",
        description="What evaluators see: the answer's `text`, the `json` in it, or a `full` mapping of the text, "
        "the raw text with any thinking, the echoed model and the settings sent.",
    )
