"""This module defines the JSON Schemas that editors use, generated from the spec models."""

from typing import Any

from oloproof_schema.base import Model
from oloproof_schema.canonical import pretty
from oloproof_schema.drift.spec import DriftSpec
from oloproof_schema.metamorphic.spec import MetamorphicSpec
from oloproof_schema.recipes.spec import SeedsSpec
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.runs.spec import ProjectSpec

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
