"""This benchmark replays weeks of real endpoints' answers through the drift check, a check a day.

    python benchmarks/drift_replay.py ENDPOINTS.json.gz [--draws 20] [--seed 0] [--probes all|tuning|held-out]

The file is {endpoint: {"changed", "changed_back", "days": {day: {probe: [answer]}}}}. Each draw takes 12 probes at
random, records a baseline on the first day, and records a new one after each alarm. The probes at even positions are
`tuning`, and the others are `held-out`. It exits 1 when a target is missed.
"""

import argparse
import gzip
import json
import random
import sys
from pathlib import Path

from oloproof_runtime.drift.decision import JointTest, Sample
from oloproof_runtime.drift.memory import MOST_CHECKS, Past
from oloproof_schema.canonical import fingerprint
from oloproof_schema.drift.record import Basis
from oloproof_stats.drift_power import MOST_SECOND_LOOKS, second_look_size

PROBES, BASELINE, FRESH, ALPHA = 12, 10, 3, 0.01
SOON = 5
HALVES = {"all": slice(None), "tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}
# The least share of draws in which the change is caught within so many checks, and the most alarms without a change.
CAUGHT = {"deepseek-hyperbolic": (1, 1), "mistral-together": (1, 1), "4o-mini-azure": (SOON, 0.8)}
MOST_ALARMS = {"4o-mini-openai": 0.01, "qwen-wandb": 0.05}


def replay(days, probes, chance, remembers):
    """For each day after the first, whether its check alarmed. A second look gets what is left of the day's answers."""
    baseline, bases, history, alarms = None, {}, [], {}
    size = second_look_size(BASELINE, ALPHA, len(probes))
    for day in sorted(days):
        answers = {probe: chance.sample(days[day][probe], len(days[day][probe])) for probe in probes}
        if baseline:
            fresh = Sample({probe: answers[probe][:FRESH] for probe in probes})
            test = JointTest(baseline, fresh, ALPHA, len(probes), bases, history[-MOST_CHECKS:] if remembers else [])
            second = {probe: answers[probe][FRESH : FRESH + size] for probe in test.suspects()[:MOST_SECOND_LOOKS]}
            decision = test.conclude(Sample(second))
            alarms[day] = decision.p_value <= ALPHA
            history.append(Past(day, alarms[day], decision.since, test.memory.traces))
        if not baseline or alarms[day]:
            baseline = Sample({probe: answers[probe][:BASELINE] for probe in probes})
            bases = {p: Basis(entry=fingerprint("day", day), request=fingerprint("probe", p)) for p in probes}
    return alarms


def measure(endpoint, half, draws, seed, remembers):
    """The shares of draws that caught the change at once and soon, and of checks before any change that alarmed."""
    probes = sorted(next(iter(endpoint["days"].values())))
    # An endpoint with too few probes to halve is replayed whole.
    probes = probes[half] if len(probes[half]) >= PROBES else probes
    calm, after = [], []
    for draw in range(draws):
        chance = random.Random(f"{seed} {draw}")
        alarms = replay(endpoint["days"], chance.sample(probes, PROBES), chance, remembers)
        changed = endpoint["changed"] or "never"
        calm += [alarm for day, alarm in alarms.items() if day < changed]
        after.append([alarm for day, alarm in alarms.items() if day >= changed])
    return {checks: sum(any(each[:checks]) for each in after) / draws for checks in (1, SOON)}, sum(calm) / len(calm)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("endpoints", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--probes", choices=HALVES, default="all")
    parser.add_argument("--only", action="append", metavar="ENDPOINT")
    parser.add_argument("--no-memory", action="store_true", help="give every check an empty history")
    args = parser.parse_args()
    print(f"| Endpoint | Caught on the day | Within {SOON} checks | Alarms with no change | Target |")
    print("|---|---|---|---|---|")
    missed = False
    for name, endpoint in json.loads(gzip.decompress(args.endpoints.read_bytes())).items():
        if args.only and name not in args.only:
            continue
        caught, false_alarms = measure(endpoint, HALVES[args.probes], args.draws, args.seed, not args.no_memory)
        checks, least = CAUGHT.get(name, (1, 0))
        holds = caught[checks] >= least and false_alarms <= MOST_ALARMS.get(name, 1)
        missed |= not holds
        shares = [f"{share:.0%}" if endpoint["changed"] else "" for share in caught.values()]
        print("|", " | ".join([name, *shares, f"{false_alarms:.1%}", "met" if holds else "MISSED"]), "|", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
