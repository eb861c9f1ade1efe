"""An OpenAI-compatible endpoint, as probes, judges and `chat` systems name it."""

from typing import Any

from pydantic import Field

from oloproof_schema.base import Count, Model, Positive, Seconds, Text, VariableName


class EndpointSpec(Model):
    """An OpenAI-compatible endpoint."""

    base_url: Text = Field(default="${LLM_API_URL}", description="The API's address, with or without `/v1`.")
    model: Text = Field(default="${LLM_MODEL}", description="The model to ask for.")
    api_key_env: VariableName | None = Field(
        default="LLM_API_KEY", description="The environment variable that holds the key. `LLM_API_KEY` may be unset."
    )
    headers: dict[str, str] = Field(default={}, description="Extra request headers. Write secrets as `${VAR}`.")
    query: dict[str, str] = Field(default={}, description="Extra query parameters, such as Azure's `api-version`.")
    max_tokens: Positive | None = Field(default=None, description="The longest answer. Sent only when set.")
    extra_body: dict[str, Any] = Field(default={}, description="Extra fields for the request body.")
    timeout_s: Seconds = Field(default=120, description="How long one request may take.")
    retries: Count = Field(default=2, le=10, description="Further attempts after a 408, 409, 429, 5xx or lost link.")


class ChatSpec(EndpointSpec):
    """A chat model as the system under test. Its output is the answer's text."""

    prompt: Text | None = Field(
        default=None,
        description="The user message, in which `{field}` is a field of the input and `{input}` is all of it. "
        "Default: the input itself, as text or as a list of messages.",
    )
    system_prompt: Text | None = Field(default=None, description="A system message sent before every prompt.")
    temperature: float | None = Field(default=0, ge=0, description="The sampling temperature; null leaves it out.")
