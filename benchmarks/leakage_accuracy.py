"""Recall and false matches of `leakage check --near`, on duplicates planted in generated and bundled data.

Usage: python benchmarks/leakage_accuracy.py [--seed N] [--rows N] [NAME...]
"""

import argparse
import io
import json
import subprocess
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from harness import OLOPROOF
from leakage_data import FAMILIES, edited, jitter, sentences
from PIL import Image, ImageDraw
from workload import write_rows

CASES, PLANTED = 2000, 400
FILTERS = list(Image.Resampling)


def generated(family):
    def build(random, rows, folder):
        cases = [family.draw(random) for _ in range(CASES)]
        planted = [family.edit(case, random) for case in cases[:PLANTED]]
        return cases, planted, [family.draw(random) for _ in range(rows if len(str(cases[0])) < 1000 else rows // 10)]

    return build


def split(items, edit, random):
    items = random.sample(items, len(items))
    cases = items[: len(items) // 3]
    return cases, [edit(case, random) for case in cases[: len(cases) // 3]], items[len(cases) :]


def prose(random, rows, folder):
    return split([{"text": s} for s in sentences()], lambda row, random: {"text": edited(row["text"], random)}, random)


def tumours(random, rows, folder):
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    return split([dict(zip(data.feature_names, row, strict=True)) for row in data.data.tolist()], jitter(1e-3), random)


def resized(image, random, scales):
    scale = random.choice(scales)
    image = image.resize((round(image.width * scale), round(image.height * scale)), random.choice(FILTERS))
    if min(image.size) >= 32 and random.random() < 0.5:
        image.save(packed := io.BytesIO(), "JPEG", quality=random.randint(50, 90))
        return Image.open(packed)
    return image


def pictures(make, scales, as_arrays=False):
    def build(random, rows, folder):
        parts = split(make(random), lambda image, random: resized(image, random, scales), random)
        if as_arrays:
            return [[{"pixels": np.asarray(image).tolist()} for image in part] for part in parts]
        for number, part in enumerate(parts):
            for index, image in enumerate(part):
                image.save(folder / f"{number}-{index}.png", compress_level=1)
        return [[{"image": f"{n}-{index}.png"} for index in range(len(part))] for n, part in enumerate(parts)]

    return build


def digits(random):
    from sklearn.datasets import load_digits

    return [Image.fromarray((pixels * 255 / 16).astype(np.uint8)) for pixels in load_digits().images]


def tiles(random):
    from sklearn.datasets import load_sample_images

    photos = [Image.fromarray(pixels) for pixels in load_sample_images().images]
    corners = [(x, y) for x in range(0, 577, 32) for y in range(0, 364, 32)]
    return [photo.crop((x, y, x + 64, y + 64)) for photo in photos for x, y in corners]


def turned_crops(random):
    """Their black corners give much contrast, however plain the rest is."""
    from sklearn.datasets import load_sample_images

    photos, crops = [Image.fromarray(pixels) for pixels in load_sample_images().images], []
    for _ in range(3000):
        side = random.randint(60, 200)
        x, y = random.randint(0, 640 - side), random.randint(0, 427 - side)
        crops.append(random.choice(photos).crop((x, y, x + side, y + side)).rotate(random.uniform(0, 360)))
    return crops


def scratches(random):
    """One plate, with a thin scratch and sensor noise."""
    noise, images = np.random.default_rng(random.randrange(2**32)), []
    for _ in range(1500):
        plate = np.add.outer(np.linspace(90, 150, 96), np.linspace(0, 40, 96)) + noise.normal(0, 3, (96, 96))
        images.append(Image.fromarray(plate.astype(np.uint8)))
        ImageDraw.Draw(images[-1]).line([random.uniform(5, 90) for _ in range(4)], fill=40, width=2)
    return images


DATA = {name: generated(family) for name, family in FAMILIES.items()} | {
    "breast cancer": tumours,
    "Python's prose": prose,
    "digit files": pictures(digits, [1.5, 2, 3, 3.5, 8]),
    "digit arrays": pictures(digits, [1.5, 2, 3, 3.5], as_arrays=True),
    "photo tiles": pictures(tiles, [0.5, 0.75, 1.5, 2]),
    "turned photo crops": pictures(turned_crops, [0.5, 0.75, 1.5]),
    "scratched plates": pictures(scratches, [0.5, 0.75, 1.5, 2]),
}


def check(folder, training):
    write_rows(folder / "training.jsonl", training)
    command = [OLOPROOF, "leakage", "check", "--training", "training.jsonl", "--near", "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr)
    result = json.loads(done.stdout)
    return set(map(int, result["leaked"])), set(map(int, result["near"]))


def measure(build, random, rows, folder):
    cases, planted, others = build(random, rows, folder)
    (folder / "oloproof.yaml").write_text("dataset: suite.jsonl\n")
    write_rows(folder / "suite.jsonl", ({"id": str(n), "input": case} for n, case in enumerate(cases)))
    exact, near = check(folder, random.sample(others + planted, len(others) + len(planted)))
    # A case that the generator happened to repeat exactly is a true leak, and counts neither way.
    sought, innocent = set(range(len(planted))) - exact, set(range(len(planted), len(cases))) - exact
    return (
        f"{len(others):,} | {len(near & sought) / len(sought):.1%} of {len(sought):,} | "
        f"{len(near & innocent) / len(innocent):.2%} of {len(innocent):,}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=list(DATA))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=100_000)
    args = parser.parse_args()
    print("| Data | Training rows | Recall | False matches |\n|---|---|---|---|")
    for name in args.names:
        with TemporaryDirectory() as folder:
            print(f"| {name} | {measure(DATA[name], Random(args.seed), args.rows, Path(folder))} |", flush=True)
