"""This module finds the categories that a fitted model remembers, however deeply it is wrapped."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from oloproof_runtime.systems.predictions import column_named
from oloproof_runtime.systems.tables import needed
from oloproof_schema.errors import InputError


class Categories(NamedTuple):
    column: str
    values: list[Any]
    needs_dtype: bool
    """A booster maps values to its own codes only in a column of pandas' category type."""


def feature_names(model: Any) -> list[str]:
    known = (getattr(model, key, None) for key in ("feature_names_in_", "feature_name_", "feature_names_"))
    if is_native_booster(model):
        known = (names for names in [model.feature_name() if _is_lightgbm(model) else model.feature_names])
    return [str(name) for name in next((names for names in known if names is not None), ())]


def is_native_booster(model: Any) -> bool:
    return type(model).__name__ == "Booster" and type(model).__module__.startswith(("lightgbm", "xgboost"))


def _is_lightgbm(model: Any) -> bool:
    return type(model).__module__.startswith("lightgbm")


def categories_of(model: Any, table: Any, name: str) -> list[Categories]:
    columns, seen = column_named(table), set[int]()

    def walk(part: Any, names: Sequence[str], is_fed_directly: bool) -> Iterator[Categories]:
        if id(part) in seen:
            return
        seen.add(id(part))
        if isinstance(part, list | tuple):
            for item in part:
                yield from walk(item, names, is_fed_directly)
        elif is_native_booster(part):
            found = _of_lightgbm(part, table) if _is_lightgbm(part) else _of_xgboost(part, name, is_fed_directly)
            yield from (Categories(feature, values, True) for feature, values in found)
        elif hasattr(part, "predict") or hasattr(part, "transform") or hasattr(part, "predict_proba"):
            # A step that was fitted on an array has the columns of the step that holds it.
            names = feature_names(part) or names
            if len(encoded := getattr(part, "categories_", ())) == len(names):
                yield from (Categories(each, list(values), False) for each, values in zip(names, encoded, strict=True))
            for key, item in getattr(part, "__dict__", {}).items():
                yield from walk(item, names, is_fed_directly and key != "steps")

    found = walk(model, list(table.columns), True)
    return [each._replace(column=columns[each.column]) for each in found if each.column in columns]


def _of_lightgbm(booster: Any, table: Any) -> Iterator[tuple[str, list[Any]]]:
    names, trained = booster.feature_name(), booster.pandas_categorical or []
    coded = booster.params.get("categorical_column") or booster.params.get("categorical_feature") or []
    if len(coded) != len(trained):
        # Ordered categories are not listed.
        columns = column_named(table)
        coded = [at for at, name in enumerate(names) if name in columns and table[columns[name]].dtype.kind == "O"]
    return zip((names[at] for at in coded), trained, strict=False)


def _of_xgboost(booster: Any, name: str, is_fed_directly: bool) -> Iterator[tuple[str, list[Any]]]:
    kinds = zip(booster.feature_names or (), booster.feature_types or (), strict=False)
    if not (coded := [feature for feature, kind in kinds if kind == "c"]):
        return
    if hasattr(booster, "get_categories") and not booster.get_categories().empty():
        needed("pyarrow", "parquet")
        recorded = dict(booster.get_categories(export_to_arrow=True).to_arrow())
        yield from ((feature, recorded[feature].to_pylist()) for feature in coded)
    elif is_fed_directly:
        hint = "fit it with XGBoost 3.1 or later, or write a `callable` that sets the training categories"
        raise InputError(f"`{name}` does not record the categories of `{coded[0]}`", hint)
