"""Finds a scratch as a run of pixels much brighter than the plate."""

import numpy as np
from PIL import Image


def predict(case):
    with Image.open(case["image"]) as image:
        pixels = np.asarray(image.convert("L"), dtype=float)
    bright = int((pixels > np.median(pixels) + 35).sum())
    return {"label": "scratched" if bright >= 8 else "clean", "bright_pixels": bright}
