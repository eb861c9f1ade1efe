"""The timing workload: generated loan cases, a model that costs almost nothing, and one rule."""

import json
import random
from pathlib import Path

MODEL = """\
def predict(case):
    features = case["features"]
    return {"label": "approve" if features["income"] > 100 * features["debt_ratio"] else "deny"}
"""
SPECS = {
    "oloproof.yaml": """\
version: 1
project: timing
dataset: suite.jsonl
system: {name: threshold, version: "1", callable: "app:predict"}
evaluators:
  - {type: exact_match, criterion: correct, field: label}
""",
    "release.yaml": "version: 1\nrules:\n  - {id: accurate, metric: correct, min: 0.5}\n",
}


def loan_cases(count, seed=0):
    generator = random.Random(seed)
    for number in range(count):
        features = {
            "income": round(10 + 110 * generator.random(), 4),
            "debt_ratio": round(generator.random(), 4),
            "age": generator.randrange(18, 81),
            "region": generator.choice("NESW"),
        }
        repays = generator.gauss(features["income"] / 100, 0.15) > features["debt_ratio"]
        yield {"id": f"c{number}", "input": {"features": features}, "expected": {"label": ("deny", "approve")[repays]}}


def write_rows(path, rows):
    with open(path, "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def write_project(folder, count):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_rows(folder / "suite.jsonl", loan_cases(count))
    for name, text in {"app.py": MODEL, **SPECS}.items():
        (folder / name).write_text(text)
    return folder
