import json
from copy import deepcopy

import pytest
from jsonschema import Draft202012Validator
from pydantic import ValidationError

from oloproof_schema.json_schemas import SPECS, json_schema, schema_files
from support.installing import CHECKOUT
from support.specs import ODD_VALUES, SPEC_DOCUMENTS, mutated, paths_of


def test_the_committed_schemas_are_current():
    committed = {path.name: json.loads(path.read_text()) for path in (CHECKOUT / "schema").glob("*.schema.json")}
    assert committed == {name: json.loads(data) for name, data in schema_files().items()}, "run `make generated`"


@pytest.mark.parametrize("name", SPECS)
def test_every_key_is_described(name):
    schema = json_schema(SPECS[name])
    Draft202012Validator.check_schema(schema)
    for model in (schema, *schema["$defs"].values()):
        assert [key for key, entry in model.get("properties", {}).items() if not entry.get("description")] == []


@pytest.mark.parametrize(("name", "document"), SPEC_DOCUMENTS)
def test_schemas_and_models_accept_and_refuse_the_same_documents(name, document):
    validator = Draft202012Validator(json_schema(SPECS[name]))

    def model_accepts(candidate):
        try:
            return bool(SPECS[name].model_validate(deepcopy(candidate)))
        except ValidationError:
            return False

    assert model_accepts(document)
    verdicts = {
        (path, repr(value)): (model_accepts(candidate), validator.is_valid(candidate))
        for path in paths_of(document)
        for value in ODD_VALUES
        for candidate in [mutated(document, path, value)]
    }
    assert {key: pair for key, pair in verdicts.items() if pair[0] != pair[1]} == {}
    assert set(verdicts.values()) == {(True, True), (False, False)}
