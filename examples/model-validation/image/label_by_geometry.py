"""Fills in an exported sheet from where each scratch is known to lie. It stands in for a person.

A copy keeps its meaning if the plate is clean, or if a quarter of the scratch still stands out from the metal.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
from make_plates import HERE, scratch_mask
from PIL import Image

SOURCE = "label_by_geometry.py (generated from the known geometry)"
VISIBLE_CONTRAST = 15


def keeps_meaning(scratch, copy):
    if scratch is None:
        return True
    pixels = np.asarray(Image.open(copy), dtype=float)
    return (pixels[scratch_mask(scratch)] > np.median(pixels) + VISIBLE_CONTRAST).mean() >= 0.25


def main(sheet):
    cases = map(json.loads, (HERE / "suite.jsonl").read_text().splitlines())
    scratches = {case["id"]: case["metadata"]["scratch"] for case in cases}
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["label"] = "yes" if keeps_meaning(scratches[row["case"]], sheet.parent / row["copy"]) else "no"
        row["labelled_by"] = SOURCE
    with sheet.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    print(f"Generated {len(rows)} labels in {sheet}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
