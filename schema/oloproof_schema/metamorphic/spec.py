"""This module defines perturbations that should not change a model's answer. Each gives every case a copy."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from oloproof_schema.base import Count, Model, Name, OneOrMapping, SpecVersion, Text

_Scale = Annotated[float, Field(gt=0)]
_Bounds = Annotated[list[float | None], Field(min_length=2, max_length=2)]
_Decimals = Annotated[Count, Field(le=15)]
_SEED = "Another seed gives each case another copy."


class Perturbation(Model):
    takes: ClassVar[Literal["numbers", "categories", "image", "text"]]
    size_key: ClassVar[str | None] = None
    """The setting that a transform's `sizes` steps through."""

    @property
    def declared(self) -> bool:
        """No one can tell by looking whether it keeps a case's meaning."""
        return self.takes in ("numbers", "categories")


class NumericPerturbation(Perturbation):
    takes = "numbers"
    size_key = "multiplier"

    multiplier: float = Field(default=1, gt=0, description="Scales the change to every field.")
    bounds: OneOrMapping[_Bounds | None, dict[str, _Bounds]] = Field(
        default=None, description="`[lowest, highest]`, for all fields or for each. Null leaves an end open."
    )
    decimals: OneOrMapping[_Decimals | None, dict[str, _Decimals]] = Field(
        default=None,
        description="Round copies to this many decimals, for all fields or for each. "
        "Default: a field that is an integer in every case stays one, and no other is rounded.",
    )


class NumericNoise(NumericPerturbation):
    """Adds Gaussian noise to numbers, or to each number of a list."""

    kind: Literal["numeric_noise"] = Field(description="The kind of perturbation.")
    scale: OneOrMapping[_Scale, Annotated[dict[str, _Scale], Field(min_length=1)]] = Field(
        description="The standard deviation, in the field's own units: one number, or one for each field."
    )
    seed: Count = Field(default=0, description=_SEED)


class NumericShift(NumericPerturbation):
    """Moves numbers one way, for a directional relation."""

    kind: Literal["numeric_shift"] = Field(description="The kind of perturbation.")
    by: OneOrMapping[float, Annotated[dict[str, float], Field(min_length=1)]] = Field(
        description="What to add: one number, or one for each field."
    )


class CategoricalSwap(Perturbation):
    """Replaces one category with another."""

    takes = "categories"
    size_key = "probability"

    kind: Literal["categorical_swap"] = Field(description="The kind of perturbation.")
    map: dict[str, Any] = Field(
        min_length=1, description="Each category and its replacement, or such a mapping for each field."
    )
    probability: float = Field(default=1, gt=0, le=1, description="The chance that a mapped value is replaced.")
    seed: Count = Field(default=0, description=_SEED)


class ImagePerturbation(Perturbation):
    takes = "image"


class Blur(ImagePerturbation):
    """Gaussian blur."""

    size_key = "radius"

    kind: Literal["blur"] = Field(description="The kind of perturbation.")
    radius: float = Field(default=1, gt=0, le=1000, description="The standard deviation, in pixels.")


class Brightness(ImagePerturbation):
    """Lightens or darkens an image."""

    size_key = "factor"

    kind: Literal["brightness"] = Field(description="The kind of perturbation.")
    factor: float = Field(default=1.2, gt=0, le=255, description="Multiplies every pixel; under 1 darkens.")


class Occlusion(ImagePerturbation):
    """Covers part of an image with a grey patch, at a random place."""

    size_key = "size"

    kind: Literal["occlusion"] = Field(description="The kind of perturbation.")
    size: float = Field(default=0.25, gt=0, le=1, description="The patch's share of the width and of the height.")
    fill: Count = Field(default=128, le=255, description="The patch's grey, from 0 for black to 255 for white.")
    seed: Count = Field(default=0, description=_SEED)


class Jpeg(ImagePerturbation):
    """Adds the artefacts of JPEG compression."""

    size_key = "quality"

    kind: Literal["jpeg"] = Field(description="The kind of perturbation.")
    quality: Count = Field(default=50, le=100, description="From 0, the worst, to 100.")


class TextPerturbation(Perturbation):
    takes = "text"


class Template(TextPerturbation):
    """Puts words around a text."""

    kind: Literal["template"] = Field(description="The kind of perturbation.")
    template: Text = Field(description="The copy, in which `{text}` stands for the original.")


class Replace(TextPerturbation):
    """Replaces words or phrases, all at once."""

    kind: Literal["replace"] = Field(description="The kind of perturbation.")
    map: dict[Text, str] = Field(min_length=1, description="Each phrase and its replacement. Letter case counts.")
    whole_words: bool = Field(default=True, description="Leave a phrase alone when it is part of a longer word.")


class Typos(TextPerturbation):
    """Drops, doubles, swaps or mistypes one letter in some words."""

    size_key = "rate"

    kind: Literal["typos"] = Field(description="The kind of perturbation.")
    rate: float = Field(default=0.1, gt=0, le=1, description="The share of words to misspell. At least one is.")
    seed: Count = Field(default=0, description=_SEED)


PerturbationSpec = Annotated[
    NumericNoise | NumericShift | CategoricalSwap | Blur | Brightness | Occlusion | Jpeg | Template | Replace | Typos,
    Field(discriminator="kind"),
]


class TransformSpec(Model):
    """A perturbation of one field of the input."""

    name: Name = Field(description="The name that relations refer to.")
    description: str | None = Field(default=None, description="Shown to labellers, and beside its metrics.")
    field: Text | None = Field(default=None, description="The dotted path to perturb in the input. Default: all of it.")
    perturb: PerturbationSpec = Field(description="What to do to the field.")
    sizes: list[float] = Field(
        default=[],
        max_length=50,
        description="Values of the perturbation's `multiplier`, `probability`, `radius`, `factor`, `size`, `quality` "
        "or `rate`. Each gives a metric of its own, and together they make a curve.",
    )
    asserted_by: Text | None = Field(
        default=None,
        description="Who or what vouches that a numeric or categorical change keeps the answer, so that it may gate.",
    )
    validity_labels: Text | None = Field(
        default=None, description="The file of labels on whether it keeps meaning. Default: `labels/NAME.jsonl`."
    )
    minimum_validity: float = Field(
        default=0.9, gt=0, lt=1, description="The least that the lower bound of the share that keeps meaning may be."
    )


class MetamorphicSpec(Model):
    """The transforms that `metamorphic_relation` evaluators use."""

    version: SpecVersion = Field(default=1, description="The version of this mapping's format.")
    transforms: list[TransformSpec] = Field(min_length=1, description="The perturbations.")


def amounts_by_path(perturb: NumericNoise | NumericShift, field: str | None) -> dict[str, tuple[str, float]]:
    """For each dotted path in the input: the name that `bounds` and `decimals` use, and the scale or shift."""
    amounts = perturb.scale if isinstance(perturb, NumericNoise) else perturb.by
    by_name = amounts if isinstance(amounts, dict) else {"": amounts}
    return {_joined(field, name): (name, amount * perturb.multiplier) for name, amount in by_name.items()}


def setting_for(setting: Any, name: str) -> Any:
    """One field's `bounds` or `decimals`."""
    return setting.get(name) if isinstance(setting, dict) else setting


def swaps_by_path(perturb: CategoricalSwap, field: str | None) -> dict[str, dict[str, Any]]:
    if all(isinstance(value, dict) for value in perturb.map.values()):
        return {_joined(field, name): swaps for name, swaps in perturb.map.items()}
    return {field or "": perturb.map}


def _joined(field: str | None, name: str) -> str:
    return ".".join(filter(None, (field, name)))
