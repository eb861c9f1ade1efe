"""This module defines the strict base of every model, and the field types that they share."""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetJsonSchemaHandler,
    Tag,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import CoreSchema, PydanticCustomError

from oloproof_schema.errors import listed

_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}

INERT_KEYS = frozenset(
    ("name", "description", "timeout_s", "load_timeout_s", "retries", "api_key_env", "labels", "label_tolerance")
)
"""The keys of a system or an evaluator that only describe it, pace it or vouch for it."""


class Model(BaseModel):
    # Validators are built on first use, so a command pays only for the models that it touches.
    model_config = ConfigDict(
        strict=True, extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True, serialize_by_alias=True
    )

    @classmethod
    def __get_pydantic_json_schema__(cls, core: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """A bound added to a type with a validator would be published under pydantic's name, which editors ignore."""
        schema = handler(core)
        for entry in handler.resolve_ref_schema(schema).get("properties", {}).values():
            for option in (entry, *entry.get("anyOf", ())):
                option.update({theirs: option.pop(ours) for ours, theirs in _BOUNDS.items() if ours in option})
        return schema

    def plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def essence(self) -> dict[str, Any]:
        """What changes results. Defaults are left out, so that a release which adds a key makes nothing stale."""
        terms = self.model_dump(mode="json", exclude_defaults=True, exclude=set(INERT_KEYS))
        return terms | {key: part.essence() for key, part in self if key in terms and isinstance(part, Model)}


def _publish_choice(schema: dict[str, Any], model: type["Choice"]) -> None:
    schema["oneOf"] = [{"required": [key], "properties": {key: {"not": {"type": "null"}}}} for key in model.one_of]


class Choice(Model):
    """A model that takes exactly one of the keys in `one_of`, in Python and in its JSON Schema alike."""

    model_config = ConfigDict(json_schema_extra=_publish_choice)
    one_of: ClassVar[tuple[str, ...]]

    @model_validator(mode="after")
    def _has_exactly_one(self) -> Self:
        given = [key for key in self.one_of if getattr(self, key) is not None]
        if len(given) != 1:
            message = f"{listed(given)} cannot be used together" if given else f"needs one of {listed(self.one_of)}"
            raise PydanticCustomError("one_of", message)
        return self


def _whole(value: Any) -> Any:
    """JSON Schema counts 3.0 as an integer, so the models do too."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _not_boolean(value: Any) -> Any:
    return str(value) if isinstance(value, bool) else _whole(value)


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


NAME_PATTERN = r"^[A-Za-z0-9_][A-Za-z0-9_.-]*$"
CALLABLE_PATTERN = r"^[A-Za-z_][A-Za-z0-9_.]*:[A-Za-z_][A-Za-z0-9_.]*$"
VARIABLE_PATTERN = r"^[A-Za-z_][A-Za-z0-9_]*$"

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Text = Annotated[str, Field(min_length=1)]
Name = Annotated[str, Field(pattern=NAME_PATTERN, max_length=100)]
CallableName = Annotated[str, Field(pattern=CALLABLE_PATTERN)]
VariableName = Annotated[str, Field(pattern=VARIABLE_PATTERN)]
Count = Annotated[int, Field(ge=0), BeforeValidator(_whole)]
Positive = Annotated[int, Field(ge=1), BeforeValidator(_whole)]
Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Range = Annotated[list[float], Field(min_length=2, max_length=2)]
SpecVersion = Annotated[Literal[1], BeforeValidator(_not_boolean)]
AsWritten = Annotated[str, BeforeValidator(_number_as_text), WithJsonSchema({"type": ["string", "number"]})]
Texts = Annotated[list[Text], BeforeValidator(as_list, json_schema_input_type=Text | list[Text])]


def _branch(value: Any) -> str:
    """Picks one branch of the union, so that a mistake gives one error, not one for each branch."""
    return "<mapping>" if isinstance(value, dict | Model) else "<one>"


def _one_or_list(value: Any) -> str:
    return "<list>" if isinstance(value, list) else "<one>"


One = TypeVar("One")
Many = TypeVar("Many")
OneOrMapping = Annotated[Annotated[One, Tag("<one>")] | Annotated[Many, Tag("<mapping>")], Discriminator(_branch)]

OneOrList = Annotated[Annotated[One, Tag("<one>")] | Annotated[Many, Tag("<list>")], Discriminator(_one_or_list)]
