"""How often each metric's 95% interval holds its true value, and how often it lies wholly on the flattering side.

Usage: metric_coverage.py [TRIALS]. A true value is the metric over 400,000 cases from the same source.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from pydantic import TypeAdapter
from scipy.special import expit
from scipy.stats import binom

from oloproof_compiler.scoring.metrics import metric_of
from oloproof_schema.scoring.spec import EvaluatorSpec
from oloproof_schema.vectors import Vector
from oloproof_stats.estimators import estimator_for
from oloproof_stats.function_statistic import OfFunction
from oloproof_stats.samples import Pairs, Sample
from oloproof_stats.weighted import Weighted

TRIALS = int(sys.argv[1]) if sys.argv[1:] else 500
POPULATION = 400_000


def binary(random, size, shared, share=0.3, skill=1.5, boldness=1):
    """`shared` draws what two models have in common. A boldness of 1 is calibrated."""
    truth = 1.0 * (shared.random(size) < share)
    signal = skill * (truth - 0.5) + 0.8 * shared.normal(size=size) + 0.6 * random.normal(size=size)
    chance = expit(boldness * (skill * signal + np.log(share / (1 - share)))).clip(1e-15, 1 - 1e-15)
    return {"truth": truth, "label": 1.0 * (chance > min(2 * share, 0.5)), "chance": chance}


def classes(random, size, shared, count=5, skill=2):
    shares = np.arange(1, count + 1) ** -0.7
    truth = shared.choice(count, size, p=shares / shares.sum())
    scores = (
        skill * np.eye(count, dtype="f4")[truth]
        + 0.8 * shared.normal(size=(size, count))
        + 0.6 * random.normal(size=(size, count))
    )
    return {"truth": 1.0 * truth, "label": 1.0 * scores.argmax(axis=1), "chance": scores}


def numbers(random, size, shared, skill=1, tail=30):
    error = (0.8 * shared.standard_t(tail, size) + 0.6 * random.standard_t(tail, size)) / skill
    return {"truth": 20 + 2 * shared.normal(size=size), "error": np.abs(error)}


def sample(name, cases):
    truth = cases["truth"]
    if "error" in cases:
        return Sample(
            Vector(cases["error"] / (truth if name == "mape" else 1)), facts={"truth": truth} if name == "r2" else {}
        )
    if name == "log_loss":
        chance = cases["chance"]
        at_stake = -np.log(np.minimum(chance, 1 - chance))
        return Sample(Vector(-np.log(np.where(truth == 1, chance, 1 - chance))), facts={"at_stake": at_stake})
    if name == "precision" and cases["chance"].ndim == 1:
        return Sample([int(t) if said else "excluded:" for t, said in zip(truth, cases["label"], strict=True)])
    guess = cases["chance" if name in ("roc_auc", "average_precision", "calibration_error") else "label"]
    return Sample(Vector(np.zeros(len(truth))), facts={"truth": truth, "guess": guess})


def profit(expected, output, sample_weight):
    return np.average(output * (5 * expected - 2), weights=sample_weight)


def coverage(setting):
    (name, *average), source, size, design, keys = setting[0].split(), *setting[1:]
    spec = {"type": name} | ({"average": average[0]} if average else {})
    spec |= {"callable": "a:b", "direction": "higher"} if name == "python_metric" else {}
    metric = metric_of(TypeAdapter(EvaluatorSpec).validate_python(spec), 1)
    estimator = estimator_for(metric, 0.95)
    if name == "python_metric":
        estimator = Weighted(metric, 0.95, OfFunction(metric, profit, np.arange(2), np.arange(2)))

    def measure(seed, size, design):
        repeats = 5 if design == "grouped" else 1
        skills = [keys.get("skill", 1.5) * factor for factor in ((1, 0.8) if design == "paired" else (1,))]
        sides = [
            source(
                np.random.default_rng([seed, at]),
                size // repeats,
                np.random.default_rng([seed, 9]),
                **keys | {"skill": skill},
            )
            for at, skill in enumerate(skills)
        ]
        samples = [sample(name, {key: each.repeat(repeats, axis=0) for key, each in side.items()}) for side in sides]
        if design == "grouped":
            samples[0].groups = (np.arange(size) // repeats).tolist()
        return estimator.difference(Pairs(*samples)) if design == "paired" else estimator.measure(samples[0])

    calibrated = name == "calibration_error" and keys.get("boldness", 1) == 1 and design != "paired"
    true = (
        0
        if calibrated
        else measure(
            10**6, POPULATION // (4 if keys.get("count", 0) > 20 else 1), design.replace("grouped", "")
        ).estimate
    )
    intervals = [measure(seed, size, design).interval for seed in range(TRIALS)]
    above, below = np.mean([(each.lower > true, each.upper < true) for each in intervals], axis=0)
    return 1 - above - below, below if metric.lower_is_better else above


RARE, SHARP, BOLD, HEAVY = {"share": 0.05}, {"skill": 3}, {"boldness": 3}, {"tail": 5}
SOURCES = [
    (["roc_auc", "average_precision", "f1", "mcc", "balanced_accuracy", "python_metric"], binary, [{}, RARE, SHARP]),
    (["log_loss", "calibration_error"], binary, [{}, RARE, BOLD]),
    (["f1 macro", "f1 weighted", "precision macro", "mcc", "balanced_accuracy", "roc_auc"], classes, [{}]),
    (["mae", "rmse", "r2", "mape", "latency"], numbers, [{}, HEAVY]),
]
DESIGNS = [(60, ""), (1000, ""), (300, "paired"), (300, "grouped")]
SETTINGS = [
    *(
        (name, source, *design, keys)
        for names, source, kinds in SOURCES
        for name in names
        for keys in kinds
        for design in DESIGNS
    ),
    *(("precision", binary, size, "paired", keys) for size in (60, 1000) for keys in ({}, RARE)),
    *((name, classes, 2000, "", {"count": 50, "skill": 3}) for name in ("f1 macro", "balanced_accuracy")),
    *((name, binary, 10_000, "", RARE) for name in ("roc_auc", "average_precision")),
]

if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        found = list(zip(SETTINGS, pool.map(coverage, SETTINGS), strict=True))
    print(f"{len(SETTINGS)} settings of {TRIALS} trials\n")
    print("| Metric | Settings | Least coverage | Most false passes | Worst setting |\n|---|---|---|---|---|")
    for name in dict.fromkeys(setting[0] for setting in SETTINGS):
        own = [(result, setting) for setting, result in found if setting[0] == name]
        (least, _), worst = min(own, key=lambda each: each[0])
        print(f"| {name} | {len(own)} | {least:.1%} | {max(result[1] for result, _ in own):.1%} | {worst[2:]} |")
    least = min(held for _, (held, _) in found)
    raise SystemExit(int(binom.cdf(round(least * TRIALS), TRIALS, 0.95) < 0.01))
