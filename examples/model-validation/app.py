"""The loan model: a small neural network, whose weights `config` names."""

from functools import cache

import numpy as np

FEATURES = ("income", "debt_ratio", "years_employed")


def forward(model, rows):
    scaled = (rows - model["mean"]) / model["spread"]
    hidden = np.tanh(scaled @ model["hidden"] + model["hidden_bias"])
    return scaled, hidden, 1 / (1 + np.exp(-(hidden @ model["output"] + model["output_bias"])))


@cache
def load(checkpoint):
    return dict(np.load(checkpoint))


def predict(case, config):
    *_, score = forward(load(config["checkpoint"]), np.array([case["features"][name] for name in FEATURES]))
    return {"label": "approve" if score >= 0.5 else "deny", "score": round(float(score), 4)}
