"""False alarms and detection of the drift test and two others, replayed from recorded answers.

    python benchmarks/drift_accuracy.py SAMPLES.jsonl [--trials 1000] [--seed 0] [--history 0]

Each row of the file is {"source", "probe", "outputs": [...]}. The source `base` is the unchanged model, `int4` and
`int6` are copies with rounded weights, and `swap` is another model. It exits 1 when a target is missed.
With `--history N`, N checks of the unchanged model come first, and their answers are drawn with replacement.
"""

import argparse
import json
import random
import sys
from collections import defaultdict
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from oloproof_runtime.drift.decision import JointTest, Sample
from oloproof_runtime.drift.memory import Memory, Past
from oloproof_runtime.drift.similarity import jaccard
from oloproof_schema.drift.record import Basis
from oloproof_stats.drift_power import MOST_SECOND_LOOKS, second_look_size

BASELINE, FRESH, ALPHA, FLOOR = 10, 3, 0.01, 0.55
BASIS = Basis(entry="0" * 64, request="0" * 64)
HAMMING_DRAWS = 999
ONE_PROBE = "one probe"
SCENARIOS = {
    "base": ("Unchanged (false alarms)", (0, 0.02)),
    "int6": ("6-bit copy", None),
    "int4": ("4-bit copy", (0.95, 1)),
    "swap": ("Another model", (0.99, 1)),
    ONE_PROBE: ("One probe gets another prompt's answers", None),
}


def draw(pools, scenario, chance):
    """For each probe, the baseline and the later answers. No recorded answer is used twice."""
    base = {probe: chance.sample(answers, len(answers)) for probe, answers in pools["base"].items()}
    later = {probe: answers[BASELINE:] for probe, answers in base.items()}
    if scenario == ONE_PROBE:
        changed, donor = chance.sample(sorted(base), 2)
        later[changed] = later[donor][::-1]
    elif scenario != "base":
        later = {probe: chance.sample(answers, len(answers)) for probe, answers in pools[scenario].items()}
    return {probe: answers[:BASELINE] for probe, answers in base.items()}, later


def oloproof_test(baseline, later, earlier):
    """Whether it alarms, and the calls that it made. `earlier` holds the answers of the checks before it."""
    bases, past = dict.fromkeys(baseline, BASIS), []
    for number, answers in enumerate(earlier):
        past.append(Past(str(number), False, None, Memory(baseline, answers, bases, past).traces))
    fresh = Sample({probe: answers[:FRESH] for probe, answers in later.items()})
    test = JointTest(Sample(baseline), fresh, ALPHA, len(baseline), bases, past)
    size = second_look_size(BASELINE, ALPHA, len(baseline))
    second = {probe: later[probe][FRESH : FRESH + size] for probe in test.suspects()[:MOST_SECOND_LOOKS]}
    return test.conclude(Sample(second)).p_value <= ALPHA, FRESH * len(baseline) + size * len(second)


def earlier_checks(pools, count, chance):
    return [{probe: chance.choices(pool, k=FRESH) for probe, pool in pools["base"].items()} for _ in range(count)]


@cache
def fresh_masks():
    """Every split, the observed one first."""
    everyone = range(BASELINE + FRESH)
    return np.array([[index in chosen for index in everyone] for chosen in combinations(everyone, FRESH)], dtype=float)


def hamming_test(baseline, later):
    """The test of arXiv 2410.20247: MMD with a kernel that counts equal characters at equal positions."""
    length = max(len(text) for probe in baseline for text in (*baseline[probe], *later[probe][:FRESH]))
    fresh, old, chance = fresh_masks(), 1 - fresh_masks(), np.random.default_rng(0)
    observed, by_chance = 0, np.zeros(HAMMING_DRAWS)
    for probe in baseline:
        codes = np.array([*later[probe][:FRESH], *baseline[probe]], dtype=f"U{length}")[:, None].view(np.uint32)
        kernel = (codes[:, None] == codes[None]).sum(axis=2) - length * np.eye(len(codes))
        mmd = (
            (fresh @ kernel * fresh).sum(axis=1) / (FRESH * (FRESH - 1))
            + (old @ kernel * old).sum(axis=1) / (BASELINE * (BASELINE - 1))
            - 2 * (fresh @ kernel * old).sum(axis=1) / (FRESH * BASELINE)
        )
        observed += mmd[0]
        by_chance += chance.choice(mmd, HAMMING_DRAWS)
    return ((by_chance >= observed - 1e-9).sum() + 1) / (HAMMING_DRAWS + 1) <= ALPHA


def one_golden_answer(baseline, later):
    return any(jaccard(baseline[probe][:1], later[probe][:1])[0, 0] < FLOOR for probe in baseline)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--history", type=int, default=0)
    parser.add_argument("--only", action="append", choices=SCENARIOS)
    args = parser.parse_args()
    pools = defaultdict(dict)
    for row in map(json.loads, args.samples.read_text("utf-8").splitlines()):
        pools[row["source"]][row["probe"]] = row["outputs"]

    print("| Fresh answers from | Oloproof (95% interval) | Target | Mean calls | Hamming kernel | One golden answer |")
    print("|---|---|---|---|---|---|")
    missed = False
    for scenario, (title, target) in SCENARIOS.items():
        if args.only and scenario not in args.only:
            continue
        chance = random.Random(f"{args.seed} {scenario}")
        trials = (draw(pools, scenario, chance) for _ in range(args.trials))
        rows = [
            (
                *oloproof_test(*trial, earlier_checks(pools, args.history, chance)),
                hamming_test(*trial),
                one_golden_answer(*trial),
            )
            for trial in trials
        ]
        ours, calls, hamming, golden = np.mean(rows, axis=0)
        low, high = binomtest(round(ours * args.trials), args.trials).proportion_ci()
        wanted = ""
        if target:
            holds = target[0] <= ours <= target[1]
            missed |= not holds
            wanted = f"at least {target[0]:.0%}" if target[0] else f"at most {target[1]:.0%}"
            wanted += "" if holds else ", MISSED"
        cells = [title, f"{ours:.1%} ({low:.1%} to {high:.1%})", wanted, f"{calls:.0f}", f"{hamming:.1%}"]
        print("|", " | ".join([*cells, f"{golden:.1%}"]), "|", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
