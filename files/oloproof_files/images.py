"""This module opens images as a person sees them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from oloproof_files.processes import A, B, in_processes
from oloproof_schema import limits
from oloproof_schema.errors import InputError

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF")
_STORED_MODE = "stored_mode"
_WORTH_SPREADING = 32
_GREY_MODES = ("1", "L", "LA", "La")


def open_image(path: Path, data: bytes | None = None) -> Image.Image:
    """The first frame, upright, in mode L or RGB, with anything transparent laid over white.

    `data` stands for the file.
    """
    too_large = InputError(f"`{path}` has more than {limits.IMAGE_PIXELS // 10**6} megapixels", "scale the image down")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of sizes under our limit, and of odd metadata.
            with Image.open(BytesIO(data) if data else path, formats=_FORMATS) as image:
                if image.width * image.height > limits.IMAGE_PIXELS:
                    raise too_large
                image.load()
                ImageOps.exif_transpose(image, in_place=True)
                displayed = _as_displayed(image)
                displayed.info[_STORED_MODE] = image.mode
                return displayed
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise InputError(f"`{path}` is not a readable image", f"supported formats: {', '.join(_FORMATS)}") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"`{path}` is not a readable image: {getattr(error, 'strerror', None) or error}") from None


def was_sixteen_bit(image: Image.Image) -> bool:
    """Of an image from `open_image`. Pillow reads that depth from grey images only."""
    return str(image.info.get(_STORED_MODE)).startswith("I;16")


def _as_displayed(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        return _to_eight_bits(image)
    mode = "L" if image.mode in _GREY_MODES else "RGB"
    if not image.has_transparency_data:
        return image.convert(mode)
    layer = image.convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), layer).convert(mode)


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns most of a deep image white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    black, white = 0.0, 65535.0
    if not image.mode.startswith("I;16"):  # 32-bit and float images declare no range.
        black, white = min(0.0, float(values.min())), max(1.0, float(values.max()))
    return Image.fromarray(np.rint((values - black) * (255 / (white - black))).astype(np.uint8))


def over_images(function: Callable[[A], B], items: Sequence[A]) -> Iterator[B]:
    """In order. Most of the time that a small image takes is Python's own, so threads would gain nothing."""
    return in_processes(function, items, len(items) >= _WORTH_SPREADING)
