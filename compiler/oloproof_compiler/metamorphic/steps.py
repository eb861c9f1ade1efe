"""This module compiles `metamorphic` into one step for each transform and size, and ties relations to those steps."""

from dataclasses import dataclass, field

from pydantic import ValidationError

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.labels.checks import label_file
from oloproof_compiler.metamorphic.checks import PerturbedFields
from oloproof_compiler.release.checks import check_unique
from oloproof_compiler.session import Session
from oloproof_compiler.survey import Survey
from oloproof_schema.errors import suggest
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.metamorphic.spec import MetamorphicSpec, NumericNoise, PerturbationSpec, Template, TransformSpec
from oloproof_schema.scoring.plan import Copies, Metric, ScoreStep
from oloproof_schema.scoring.spec import MetamorphicRelation

_DIRECTIONAL = ("score_not_lower", "score_not_higher")


@dataclass
class _Transform:
    spec: TransformSpec
    at: DataPath
    steps: list[TransformStep]
    fields: PerturbedFields
    used: bool = False


@dataclass
class Transforms:
    """Read them, ask for each relation's metrics, run the survey, and then take the steps."""

    session: Session
    config: Document
    _document: Document | None = None
    _by_name: dict[str, _Transform | None] | None = field(default_factory=dict)
    """None when the names cannot be known, and holding None for an invalid transform."""

    def read(self, survey: Survey) -> None:
        document, at = self._source()
        if document is None or not document.indices(*at):
            self._by_name = None if self.config.get("metamorphic") is not None else {}
            return
        check_unique(document, at, "name")
        found: dict[str, _Transform | None] = {}
        for index in document.indices(*at):
            if not isinstance(name := document.get(*at, index, "name"), str):
                self._by_name = None
                return
            spec = document.salvage(TransformSpec, *at, index)
            found[name] = spec and self._compile(document, (*at, index), spec, survey)
        self._document, self._by_name = document, found
        _check_names_differ(document, list(filter(None, found.values())))

    def metrics_of(self, at: DataPath, relation: MetamorphicRelation) -> list[Metric] | None:
        """One for each size, or None when its transform is at fault."""
        if self._by_name is not None and relation.transform not in self._by_name:
            hint = suggest(relation.transform, self._by_name) if self._by_name else "define it under `metamorphic`"
            self.config.report((*at, "transform"), f"there is no transform `{relation.transform}`", hint)
        if not (transform := (self._by_name or {}).get(relation.transform)):
            return None
        transform.used = True
        if relation.relation in _DIRECTIONAL and isinstance(transform.spec.perturb, NumericNoise):
            message = f"`{relation.transform}` moves numbers both ways, so a score has no direction to keep"
            self.config.report((*at, "relation"), message, "use a `numeric_shift` transform")
        return [
            Metric(
                name=_at_size(relation.criterion, step.copies.size),
                evaluator=relation.type,
                description=relation.description or step.description,
                lower_is_better=relation.passes_when == "flipped",
                counts_failed_calls=relation.on_execution_error == "fail",
                copies=step.copies,
                curve=relation.criterion if transform.spec.sizes else None,
            )
            for step in transform.steps
        ]

    def steps(self, warn_of_unused: bool) -> list[TransformStep]:
        steps = []
        for name, transform in (self._by_name or {}).items():
            if transform and transform.used:
                integers = transform.fields.conclude([step.perturb for step in transform.steps])
                steps += [step.model_copy(update={"integers": integers}) for step in transform.steps]
            elif transform and self._document and warn_of_unused:
                hint = f"add `{{type: metamorphic_relation, relation: same_label, transform: {name}}}` to `evaluators`"
                self._document.report((*transform.at, "name"), "no relation uses this", hint, severity="warning")
        return steps

    def _source(self) -> tuple[Document | None, DataPath]:
        written = self.config.get("metamorphic")
        if not (written and isinstance(written, str)):
            return self.config, ("metamorphic", "transforms")
        name = self.session.find(self.config, ("metamorphic",))
        document = self.session.load(self.session.root / name) if name else None
        if document and (spec := document.validate(MetamorphicSpec)):
            self.session.read_spec(document, spec)
        return document, ("transforms",)

    def _compile(self, document: Document, at: DataPath, spec: TransformSpec, survey: Survey) -> _Transform | None:
        perturb = spec.perturb
        if isinstance(perturb, Template) and "{text}" not in perturb.template:
            hint = "write `{text}` where the original goes"
            document.report((*at, "perturb", "template"), "the template drops the original text", hint)
        for key in ("validity_labels", "minimum_validity") if perturb.declared else ():
            if key in spec.model_fields_set:
                message = f"labels cannot verify a `{perturb.kind}`, as no one can tell whether it keeps meaning"
                document.report((*at, key), message, f"remove `{key}`", key=True)
        if spec.asserted_by and not perturb.declared:
            hint = "remove `asserted_by`, and label some pairs"
            document.report(
                (*at, "asserted_by"), f"labels can show whether a `{perturb.kind}` keeps meaning", hint, key=True
            )
        labels = None if perturb.declared else label_file(self.session, document, (*at, "validity_labels"), spec.name)
        sized = _sized(document, at, spec)
        steps = [
            TransformStep(
                id=f"transform:{_at_size(spec.name, size)}",
                needs=["suite"],
                summary=_describe(each, spec),
                asserted_by=spec.asserted_by,
                copies=Copies(name=_at_size(spec.name, size), transform=spec.name, field=spec.field, size=size),
                perturb=each,
                description=spec.description,
                labels=labels,
                minimum_validity=None if perturb.declared else spec.minimum_validity,
            )
            for size, each in sized.items()
        ]
        return _Transform(spec, at, steps, PerturbedFields(document, at, spec, survey)) if steps else None


def _sized(document: Document, at: DataPath, spec: TransformSpec) -> dict[float | None, PerturbationSpec]:
    """The perturbation at each size, smallest first. Empty after an error."""
    perturb, key = spec.perturb, spec.perturb.size_key
    if not spec.sizes:
        return {None: perturb}
    if key is None:
        document.report((*at, "sizes"), f"a `{perturb.kind}` has no size", "remove `sizes`", key=True)
        return {}
    if key in perturb.model_fields_set:
        document.report((*at, "perturb", key), f"`sizes` already lists the values of `{key}`", "keep one", key=True)
    sized: dict[float, PerturbationSpec] = {}
    for index, size in enumerate(spec.sizes):
        if size in sized:
            document.report((*at, "sizes", index), f"the size {size:g} is listed twice", "remove one")
        try:
            sized[size] = perturb.model_validate(perturb.plain() | {key: size})
        except ValidationError as error:
            document.report((*at, "sizes", index), f"`{key}` cannot be {size:g}", error.errors()[0]["msg"].lower())
            return {}
    return {size: sized[size] for size in sorted(sized)}


def _at_size(name: str, size: float | None) -> str:
    return name if size is None else f"{name}_at_{size!r}".removesuffix(".0").replace("+", "")


def _describe(perturb: PerturbationSpec, spec: TransformSpec) -> str:
    size = f", {perturb.size_key} {getattr(perturb, perturb.size_key):g}" if perturb.size_key else ""
    standing = (
        f"asserted by {spec.asserted_by}"
        if spec.asserted_by
        else "declared"
        if perturb.declared
        else "labels must verify it"
    )
    return f"copy each case with {perturb.kind} on {spec.field or 'its input'}{size}; {standing}"


def _check_names_differ(document: Document, transforms: list[_Transform]) -> None:
    owners: dict[str, str] = {}
    for transform in transforms:
        for name in (step.copies.name for step in transform.steps):
            if owners.setdefault(name, transform.spec.name) != transform.spec.name:
                message = f"`{name}` also names the copies that `{owners[name]}` makes"
                document.report((*transform.at, "name"), message, "rename one")


def with_illustrations(scores: list[ScoreStep], transforms: list[TransformStep]) -> list[ScoreStep]:
    images = [step.copies for step in transforms if step.perturb.takes == "image"]
    last = {copies.name: step.id for step in scores if (copies := step.metric.copies) and copies in images}
    return [step.model_copy(update={"illustrates": True}) if step.id in last.values() else step for step in scores]
