"""Times transforms: noise on many rows, and blur on images with one core and with all.

Usage: python benchmarks/transforms.py [ROWS] [IMAGES]
"""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import OLOPROOF, timed
from PIL import Image
from workload import SPECS, write_project, write_rows

RELATION = "  - {type: metamorphic_relation, relation: same_label, transform: t, field: label}\n"
NOISE = {"kind": "numeric_noise", "scale": {"income": 1.0, "debt_ratio": 0.02, "age": 2}}
IMAGE_MODEL = "def predict(case):\n    return {'label': len(open(case['image'], 'rb').read(8))}\n"


def add_transform(folder, field, perturb):
    metamorphic = {"transforms": [{"name": "t", "field": field, "perturb": perturb}]}
    (folder / "oloproof.yaml").write_text(f"{SPECS['oloproof.yaml']}{RELATION}metamorphic: {json.dumps(metamorphic)}\n")


def time_run(folder, *prefix):
    return timed(
        [*prefix, OLOPROOF, "run"], folder, before=lambda: shutil.rmtree(folder / ".oloproof", ignore_errors=True)
    )


def time_noise(folder, count):
    plain = time_run(write_project(folder, count))
    add_transform(folder, "features", NOISE)
    print(f"{count:,} rows: {plain} without copies; {time_run(folder)} with noise on three fields")


def time_blur(folder, count, side):
    write_project(folder, 0)
    generator = np.random.default_rng(0)
    for number in range(count):
        coarse = Image.fromarray(generator.integers(0, 256, (side // 8, side // 8, 3), np.uint8))
        coarse.resize((side, side)).save(folder / f"{number}.jpg", quality=90)
    write_rows(
        folder / "suite.jsonl", ({"input": {"image": f"{n}.jpg"}, "expected": {"label": 8}} for n in range(count))
    )
    (folder / "app.py").write_text(IMAGE_MODEL)
    add_transform(folder, "image", {"kind": "blur", "radius": 2})
    cores = sorted(os.sched_getaffinity(0))
    alone, together = time_run(folder, "taskset", "-c", cores[0]), time_run(folder)
    gain = alone.seconds / together.seconds
    print(f"{count:,} images of {side} px: {alone} on one core; {together} on {len(cores)} ({gain:.2f}x)")


def main(rows=1_000_000, images=500):
    with TemporaryDirectory() as scratch:
        for count in (1000, rows):
            time_noise(Path(scratch, f"rows-{count}"), count)
        time_blur(Path(scratch, "large"), images, 512)
        time_blur(Path(scratch, "small"), images * 10, 64)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
