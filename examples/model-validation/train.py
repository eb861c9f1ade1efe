"""Makes the synthetic applicants, then trains five loan classifiers and one credit-limit regressor."""

import json
from pathlib import Path

import numpy as np
from app import FEATURES, forward

HERE = Path(__file__).parent
HIDDEN, EPOCHS, BATCH, LEARNING_RATE = 8, 12, 25, 0.1


def applicants(generator, count):
    """Whether a loan is repaid depends on income, debt and years employed, and partly on luck."""
    for _ in range(count):
        income = round(float(np.clip(generator.lognormal(3.9, 0.4), 12, 200)), 1)
        debt_ratio = round(float(generator.beta(2.5, 4)), 3)
        years = int(generator.integers(0, 25))
        strength = 2.4 * np.log(income / 50) - 7 * (debt_ratio - 0.4) + 0.06 * (years - 12)
        limit = np.clip(0.3 * income * (1 - debt_ratio) + generator.normal(0, 1), 0, 50)
        yield {
            "input": {"features": {"income": income, "debt_ratio": debt_ratio, "years_employed": years}},
            "expected": {
                "label": "approve" if strength + generator.normal(0, 0.5) > 0 else "deny",
                "limit": round(float(limit), 1),
            },
            "metadata": {"region": str(generator.choice(["north", "south", "east", "west"]))},
        }


def train_classifier(rows, approved, seed):
    """One hidden layer. The seed sets the first weights and the order of the batches."""
    generator = np.random.default_rng(seed)
    model = {
        "mean": rows.mean(axis=0),
        "spread": rows.std(axis=0),
        "hidden": generator.normal(0, 0.7, (len(FEATURES), HIDDEN)),
        "hidden_bias": np.zeros(HIDDEN),
        "output": generator.normal(0, 0.7, HIDDEN),
        "output_bias": np.zeros(()),
    }
    for _ in range(EPOCHS):
        for batch in generator.permutation(len(rows)).reshape(-1, BATCH):
            scaled, hidden, scores = forward(model, rows[batch])
            error = (scores - approved[batch]) * LEARNING_RATE / BATCH
            hidden_error = np.outer(error, model["output"]) * (1 - hidden**2)
            model["output"] -= hidden.T @ error
            model["output_bias"] -= error.sum()
            model["hidden"] -= scaled.T @ hidden_error
            model["hidden_bias"] -= hidden_error.sum(axis=0)
    return model


def train_regressor(rows, limits):
    terms = np.column_stack([np.ones(len(rows)), rows])
    intercept, *slopes = np.linalg.lstsq(terms, limits, rcond=None)[0].round(4).tolist()
    return {"intercept": intercept, "slopes": dict(zip(FEATURES, slopes, strict=True))}


def write(name, text):
    (HERE / name).parent.mkdir(exist_ok=True)
    (HERE / name).write_text(text)


def main():
    generator = np.random.default_rng(0)
    training, suite = list(applicants(generator, 600)), list(applicants(generator, 400))
    write("data/training.jsonl", "".join(json.dumps(case) + "\n" for case in training))
    write("data/suite.jsonl", "".join(json.dumps({"id": f"a{n:03}", **case}) + "\n" for n, case in enumerate(suite)))

    rows = np.array([[case["input"]["features"][name] for name in FEATURES] for case in training])
    approved = np.array([case["expected"]["label"] == "approve" for case in training])
    (HERE / "models").mkdir(exist_ok=True)
    for seed in range(1, 6):
        np.savez(HERE / f"models/seed_{seed}.npz", **train_classifier(rows, approved, seed))
    limits = [case["expected"]["limit"] for case in training]
    write("regressor/weights.json", json.dumps(train_regressor(rows, limits), indent=2) + "\n")
    print("Wrote data/, models/ and regressor/weights.json.")


if __name__ == "__main__":
    main()
