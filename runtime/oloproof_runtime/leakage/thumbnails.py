"""This module makes small versions of pictures, and how far apart two are once resizing and recompression are allowed
for.
"""

from functools import cache
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from oloproof_runtime.leakage.buckets import Array

_SIDE = 32
"""More than twice _WAVES, so that those are not aliased."""
_WAVES = 12
"""Finer detail than this many half waves across a picture is mostly aliasing and compression noise."""
_OUTLINE_SIDE = 5
"""The waves that survive resizing to eight pixels."""
_SMALLEST_ARRAY_SIDE = 6
"""A smaller square of numbers is more likely a row of features."""
_NO_COLOUR = np.zeros(8, np.float32)


class Thumbnail(NamedTuple):
    grey: Array
    """At most 32 pixels on a side, from 0 to 255."""
    colour: Array
    """The two colour differences of each quarter."""


def thumbnail_of(image: Image.Image) -> Thumbnail:
    size = (min(image.width, _SIDE), min(image.height, _SIDE))
    small = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=4)
    if small.mode == "L":
        return Thumbnail(np.asarray(small), _NO_COLOUR)
    quarters = np.asarray(small.convert("YCbCr").resize((2, 2), Image.Resampling.BOX), np.float32)
    return Thumbnail(np.asarray(small.convert("L")), quarters[..., 1:].ravel() - 128)


def pixels_in(value: Any) -> Array | None:
    """A list of numbers as rows of pixels, if it has such a shape: flat and square, or nested, grey or in colour."""
    if type(value) is not tuple:
        return None
    try:
        pixels = np.array(value, np.float32).squeeze()
    except (ValueError, TypeError, OverflowError):
        return None
    if pixels.ndim == 1 and isqrt(len(pixels)) ** 2 == len(pixels):
        pixels = pixels.reshape(isqrt(len(pixels)), -1)
    if pixels.ndim == 3 and len(pixels) == 3:
        pixels = pixels.transpose(1, 2, 0)
    is_shaped = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] == 3)
    return pixels if is_shaped and min(pixels.shape[:2]) >= _SMALLEST_ARRAY_SIDE and np.isfinite(pixels).all() else None


def pixel_range(column: list[Any]) -> tuple[float, float] | None:
    """Black and white, if the field holds pictures. Unlike in an embedding, neighbours in a picture are alike."""
    arrays = [pixels_in(value) for value in column[:: len(column) // 50 + 1] if value is not None]
    pictures = [pixels for pixels in arrays if pixels is not None]
    if not pictures or len(pictures) < len(arrays):
        return None
    variance = sum(float(pixels.var()) for pixels in pictures)
    steps = [sum(float(np.square(np.diff(pixels, axis=axis)).mean()) for pixels in pictures) for axis in (0, 1)]
    # Between unrelated neighbours, the mean squared step is twice the variance.
    if max(steps) >= 1.5 * variance:
        return None
    return min(float(pixels.min()) for pixels in pictures), max(float(pixels.max()) for pixels in pictures)


def thumbnail_of_array(value: Any, black: float, white: float) -> Thumbnail | None:
    if (pixels := pixels_in(value)) is None:
        return None
    levels = np.rint((pixels - black) * (255 / (white - black))).clip(0, 255).astype(np.uint8)
    if levels.ndim == 2 and max(levels.shape) <= _SIDE:
        return Thumbnail(levels, _NO_COLOUR)
    return thumbnail_of(Image.fromarray(levels))


@cache
def _cosines(side: int) -> Array:
    """Scaled so that a picture has the same coefficients at any size, and their length is its root mean square."""
    waves: Array = np.cos(np.pi * np.outer(np.arange(_SIDE), np.arange(side) + 0.5) / side) * np.sqrt(2) / side
    waves[0] = 1 / side
    waves[side:] = 0
    return waves.astype(np.float32)


def _spectrum(grey: Array, rows: int, columns: int) -> Array:
    spectrum: Array = (_cosines(grey.shape[0])[:rows] @ grey @ _cosines(grey.shape[1])[:columns].T).ravel()
    return spectrum


def outline_of(thumbnail: Thumbnail) -> Array:
    """The coarsest features, which resizing hardly moves. The first is the brightness."""
    return np.concatenate([_spectrum(thumbnail.grey, _OUTLINE_SIDE, _OUTLINE_SIDE), thumbnail.colour / 4])


@cache
def _blurs(rows: int, columns: int) -> Array:
    down, across = (np.square(axis / _SIDE).ravel() for axis in np.indices((rows, columns)))
    return np.stack([down + across, np.square(down + across), down * across], axis=1)


def contrast_of(thumbnail: Thumbnail) -> float:
    return float(thumbnail.grey.std())


def difference(one: Thumbnail, other: Thumbnail) -> float:
    """In grey levels: what is left after the blur that best turns the sharper picture into the other."""
    rows, columns = (min(*sides, _WAVES) for sides in zip(one.grey.shape, other.grey.shape, strict=True))
    spectra = (_spectrum(thumbnail.grey, rows, columns) for thumbnail in (one, other))
    soft, sharp = sorted(spectra, key=lambda spectrum: float(spectrum[1:] @ spectrum[1:]))
    blurred = _blurs(rows, columns) * sharp[:, None]
    left = soft - sharp - blurred @ np.linalg.lstsq(blurred, soft - sharp)[0]
    squared = float(left @ left)
    small, large = sorted((one.grey, other.grey), key=np.size)
    if small.shape != large.shape:
        # Repeating or dropping whole pixels shifts them, which no blur imitates.
        for source, target in ((small, large), (large, small)):
            resized = Image.fromarray(source).resize(target.shape[::-1], Image.Resampling.NEAREST)
            squared = min(squared, float(np.square(np.asarray(resized, np.float32) - target).mean()))
    return float(np.sqrt(squared + np.square(one.colour - other.colour).mean() / 2))
