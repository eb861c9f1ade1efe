"""This module checks that every case holds what a transform perturbs, before anything is called."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.survey import Survey
from oloproof_files.media import IMAGE_SUFFIXES
from oloproof_files.suite import Cases, Suite
from oloproof_schema.errors import listed, suggest
from oloproof_schema.fields import ABSENT, as_text
from oloproof_schema.metamorphic import spec as specs

_TYPES: dict[str, set[type]] = {
    "numbers": {int, float},
    "categories": {str, int, float, bool},
    "text": {str},
    "image": {str},
}
_NOUNS = {"numbers": "a number", "categories": "a category", "text": "text", "image": "an image file's path"}
_NOTHING = {type(None), type(ABSENT)}
_SMALLEST_SCALE_IN_STEPS = 0.25
"""Noise this small survives rounding in one case out of twenty."""


@dataclass
class PerturbedFields:
    """A case whose field is null or absent is no error: its copy is unchanged, and so excluded."""

    document: Document
    at: DataPath
    spec: specs.TransformSpec
    survey: Survey
    _types: dict[str, set[type]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        perturb = self.spec.perturb
        paths = [self.spec.field or ""]
        if isinstance(perturb, specs.NumericNoise | specs.NumericShift):
            paths = list(amounts := specs.amounts_by_path(perturb, self.spec.field))
            self._check_limits(perturb, [name for name, _ in amounts.values()])
        elif isinstance(perturb, specs.CategoricalSwap):
            paths = list(swaps := specs.swaps_by_path(perturb, self.spec.field))
            if any(isinstance(value, dict | list) for each in swaps.values() for value in each.values()):
                hint = "write `{old: new}`, or `{field: {old: new}}` for every field"
                self.document.report((*self.at, "perturb", "map"), "a replacement must be a single value", hint)
        for path in paths:
            self._types[path] = set()
            self.survey.require_field(self.document, self._naming(path), "input", path)
        self.survey.visitors.append(self._visit)

    def conclude(self, sized: Sequence[specs.PerturbationSpec]) -> list[str]:
        """The paths that hold integers alone. It is the suite that decides: 50 beside 49.5 is no count."""
        integers = []
        if isinstance(smallest := sized[0], specs.NumericNoise | specs.NumericShift):
            least = _SMALLEST_SCALE_IN_STEPS if isinstance(smallest, specs.NumericNoise) else 0.5
            for path, (name, amount) in specs.amounts_by_path(smallest, self.spec.field).items():
                integers += [path] if self._types[path] == {int} else []
                if path in integers and specs.setting_for(smallest.decimals, name) is None and abs(amount) <= least:
                    message = f"`{path or 'input'}` is an integer in every case, so this change is rounded away"
                    hint = "make it larger, or set `decimals` if the field may hold fractions"
                    self.document.report(self._naming(path), message, hint, severity="warning")
        return integers

    def _naming(self, path: str) -> DataPath:
        """Where the spec names a path."""
        name = path.removeprefix(f"{self.spec.field}.")
        places = [(*self.at, "perturb", key, name) for key in ("scale", "by", "map") if path != self.spec.field]
        return next(filter(self.document.node, places), (*self.at, "field"))

    def _check_limits(self, perturb: specs.NumericNoise | specs.NumericShift, names: list[str]) -> None:
        at = (*self.at, "perturb")
        for key in ("bounds", "decimals"):
            setting = getattr(perturb, key)
            for name in (name for name in setting if name not in names) if isinstance(setting, dict) else ():
                hint = suggest(name, names) if any(names) else f"give one `{key}` for the whole field"
                self.document.report((*at, key, name), f"`{name}` is not perturbed", hint, key=True)
        for name in names:
            low, high = specs.setting_for(perturb.bounds, name) or (None, None)
            if low is not None and high is not None and low >= high:
                hint = "write them as `[lowest, highest]`"
                self.document.report((*at, "bounds", name), "`bounds` must go from low to high", hint)

    def _visit(self, suite: Suite, cases: Cases) -> None:
        takes = self.spec.perturb.takes
        for path, seen in self._types.items():
            values = list(cases.cells["input"].field(path))
            types = self._types_in(values)
            seen |= types
            if types <= _TYPES[takes] and takes != "image":
                continue
            for row, value in enumerate(values):
                if problem := self._problem(value, cases.values("files")[row]):
                    where = f"`{'.'.join(filter(None, ('input', path)))}` of case `{cases.values('id')[row]}`"
                    message = f"{where} {problem[0]}, so `{self.spec.name}` cannot perturb it"
                    suite.file.report(cases.rows.numbers[row], message, problem[1])

    def _types_in(self, values: list[Any]) -> set[type]:
        types = set(map(type, values)) - _NOTHING
        if list in types and self.spec.perturb.takes == "numbers":
            return types - {list} | self._types_in([item for value in values if type(value) is list for item in value])
        return types

    def _problem(self, value: Any, files: dict[str, str] | None) -> tuple[str, str | None] | None:
        takes = self.spec.perturb.takes
        if not self._types_in([value]) <= _TYPES[takes]:
            if isinstance(value, dict):
                return f"is a mapping, not {_NOUNS[takes]}", f"name one of its fields: {listed(value)}"
            return f"is `{as_text([value])[1:-1][:60]}`, not {_NOUNS[takes]}", None
        if takes != "image" or not isinstance(value, str):
            return None
        if value.rpartition(".")[2].lower() not in IMAGE_SUFFIXES:
            return f"is `{value[:60]}`, not {_NOUNS[takes]}", f"the name must end in one of {listed(IMAGE_SUFFIXES)}"
        if value not in (files or {}):
            return f"names `{value}`, which is not there", "paths are relative to the project or the data set's folder"
        return None
