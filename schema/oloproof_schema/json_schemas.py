"""The JSON Schemas that editors use, generated from the spec models."""

from typing import Any

from oloproof_schema.base import Model
from oloproof_schema.canonical import pretty
from oloproof_schema.specs.drift import DriftSpec
from oloproof_schema.specs.policy import PolicySpec
from oloproof_schema.specs.project import ProjectSpec
from oloproof_schema.specs.seeds import SeedsSpec
from oloproof_schema.specs.transforms import MetamorphicSpec

SPECS: dict[str, type[Model]] = {
    "oloproof": ProjectSpec,
    "release": PolicySpec,
    "seeds": SeedsSpec,
    "drift": DriftSpec,
    "metamorphic": MetamorphicSpec,
}


def schema_files() -> dict[str, bytes]:
    return {f"{name}.schema.json": pretty(json_schema(model)).encode() for name, model in SPECS.items()}


def json_schema(model: type[Model]) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}
