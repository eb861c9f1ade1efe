"""Draws 200 brushed-metal plates, half of them scratched, and the suite that lists them."""

import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

HERE = Path(__file__).parent
SIDE, PLATES, SCRATCH_WIDTH = 96, 200, 3


def scratch_mask(ends):
    mask = Image.new("1", (SIDE, SIDE))
    ImageDraw.Draw(mask).line(ends, fill=1, width=SCRATCH_WIDTH)
    return np.asarray(mask)


def random_scratch(generator):
    middle, angle = generator.uniform(20, SIDE - 20, 2), generator.uniform(0, np.pi)
    half = generator.uniform(6, 12) * np.array([np.cos(angle), np.sin(angle)])
    return np.concatenate([middle - half, middle + half]).round().astype(int).tolist()


def main():
    generator, cases = np.random.default_rng(0), []
    (HERE / "plates").mkdir(exist_ok=True)
    for number in range(PLATES):
        pixels = generator.normal(170, 3, (SIDE, 1)) + generator.normal(0, 3, (SIDE, SIDE))
        scratch = random_scratch(generator) if number % 2 else None
        if scratch:
            pixels[scratch_mask(scratch)] += generator.uniform(46, 90)
        name = f"plates/{number:03}.png"
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(HERE / name)
        cases.append(
            {
                "id": f"plate-{number:03}",
                "input": {"image": name},
                "expected": {"label": "scratched" if scratch else "clean"},
                "metadata": {"scratch": scratch},
            }
        )
    (HERE / "suite.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    print(f"Wrote {PLATES} plates and suite.jsonl.")


if __name__ == "__main__":
    main()
