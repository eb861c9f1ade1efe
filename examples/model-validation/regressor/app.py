"""A linear model of an applicant's credit limit, in thousands."""

import json
from pathlib import Path

WEIGHTS = json.loads(Path(__file__).with_name("weights.json").read_text())


def predict(case):
    limit = WEIGHTS["intercept"] + sum(slope * case["features"][name] for name, slope in WEIGHTS["slopes"].items())
    return {"limit": round(min(max(limit, 0), 50), 2)}
