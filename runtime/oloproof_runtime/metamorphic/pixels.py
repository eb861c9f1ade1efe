"""This module holds what each image perturbation does to the pixels of an image in mode L or RGB."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageFilter

from oloproof_runtime.metamorphic.draws import uniform
from oloproof_schema.metamorphic.spec import Blur, Brightness, Jpeg, Occlusion, PerturbationSpec


def perturbed(image: Image.Image, perturb: PerturbationSpec, seed: int) -> Image.Image:
    match perturb:
        case Blur():
            return image.filter(ImageFilter.GaussianBlur(perturb.radius))
        case Brightness():
            return image.point(lambda level: min(round(level * perturb.factor), 255))
        case Occlusion():
            return _occluded(image, perturb, seed)
        case Jpeg():
            buffer = BytesIO()
            image.save(buffer, "JPEG", quality=perturb.quality, comment=b"")
            return Image.open(buffer).convert(image.mode)
    raise AssertionError(perturb.kind)


def _occluded(image: Image.Image, perturb: Occlusion, seed: int) -> Image.Image:
    width, height = (max(round(side * perturb.size), 1) for side in image.size)
    across, down = uniform(np.array([seed], np.uint64), np.arange(2, dtype=np.uint64))
    corner = int(across * (image.width - width + 1)), int(down * (image.height - height + 1))
    copy = image.copy()
    copy.paste(Image.new("L", (width, height), perturb.fill), corner)
    return copy


def png(image: Image.Image, compression: int = 6) -> bytes:
    buffer = BytesIO()
    # The original's colour profile and transparency no longer describe these pixels.
    image.save(buffer, "PNG", compress_level=compression, icc_profile=None, transparency=None)
    return buffer.getvalue()


def thumbnail(image: Image.Image, longest: int) -> Image.Image:
    small = image.copy()
    small.thumbnail((longest, longest))
    return small


def in_sixteen_bits(image: Image.Image) -> Image.Image:
    return Image.fromarray(np.asarray(image, dtype=np.uint16) * 257)
