"""Checks remember earlier ones. The rates here come from seeded simulations."""

import random
from itertools import count

import pytest

from oloproof_runtime.drift.decision import JointTest, Sample
from oloproof_runtime.drift.memory import MOST_CHECKS, Memory, Past
from oloproof_schema.canonical import fingerprint
from oloproof_schema.drift.record import Basis

PROBES = [f"p{number}" for number in range(8)]
WORDS = ["the", "a", "cat", "dog", "sat", "ran", "on", "under", "mat", "log", "red", "big"]


class Watch:
    """A series of checks. `answer` takes a probe, and draws one answer to it."""

    def __init__(self, answer, alpha=0.01):
        self.alpha, self.history, self._ids = alpha, [], count()
        self.record(answer)

    def record(self, answer):
        self.baseline = Sample({probe: [answer(probe) for _ in range(10)] for probe in PROBES})
        self.bases = dict.fromkeys(PROBES, Basis(entry=fingerprint("entry", next(self._ids)), request="0" * 64))

    def check(self, answer):
        fresh = Sample({probe: [answer(probe) for _ in range(3)] for probe in PROBES})
        test = JointTest(self.baseline, fresh, self.alpha, len(PROBES), self.bases, self.history[-MOST_CHECKS:])
        decision = test.conclude(Sample({probe: [answer(probe) for _ in range(10)] for probe in test.suspects()[:5]}))
        alarmed, self.spread = decision.p_value <= self.alpha, test.memory.spread
        self.history.append(Past(str(next(self._ids)), alarmed, decision.since, test.memory.traces))
        return alarmed


def coin(chance, share):
    return lambda probe: "yes" if chance.random() < share else "no"


@pytest.mark.parametrize("kind", ["one token", "free text"])
def test_an_unchanged_model_alarms_within_alpha(kind):
    chance, alarms = random.Random(0), []
    answer = coin(chance, 0.7) if kind == "one token" else lambda probe: " ".join(chance.choices(WORDS, k=5))
    for _ in range(40):
        watch = Watch(answer, alpha=0.2)
        for number in range(6):
            fresh = {probe: [answer(probe) for _ in range(3)] for probe in PROBES}
            traces = Memory(watch.baseline.texts, fresh, watch.bases, watch.history).traces
            watch.history.append(Past(f"earlier {number}", False, None, traces))
        alarms.append(watch.check(answer))
    assert sum(alarms) / len(alarms) <= 0.2


def test_a_change_too_small_for_one_check_is_found_by_several():
    chance, alone, pooled = random.Random(0), 0, 0
    for _ in range(10):
        watch, forgetful = Watch(coin(chance, 0.65)), Watch(coin(chance, 0.65))
        for _ in range(8):
            watch.check(coin(chance, 0.65))
        pooled += any(watch.check(coin(chance, 0.35)) for _ in range(6))
        alone += forgetful.check(coin(chance, 0.35))
    assert pooled >= 8 and alone <= 3


def test_the_spread_between_checks_is_learnt_and_outlives_a_baseline():
    chance = random.Random(0)

    def day():
        shares = {probe: chance.betavariate(1, 1) for probe in PROBES}
        return lambda probe: coin(chance, shares[probe])(probe)

    watch, alarms, forgetful = Watch(day(), alpha=0.05), [], []
    for _ in range(40):
        alarms.append(watch.check(today := day()))
        forgetful.append(Watch(day(), alpha=0.05).check(today))
        if alarms[-1]:
            watch.record(today)
    assert sum(alarms[10:]) <= 3 < 10 <= sum(forgetful[10:])
    watch.record(day())
    watch.check(day())
    # A uniform share has a variance of 1/12, on each of the two answers.
    assert watch.spread.overall == pytest.approx(2 / 12, rel=0.35)


def test_a_change_that_nobody_accepted_never_becomes_normal():
    chance = random.Random(0)
    watch = Watch(coin(chance, 0.95))
    assert not any(watch.check(coin(chance, 0.95)) for _ in range(5))
    alarms = [watch.check(coin(chance, 0.3)) for _ in range(MOST_CHECKS + 5)]
    assert all(alarms[1:]) and watch.spread.overall < 0.02


def test_an_alarm_ends_with_the_change():
    watch = Watch(lambda probe: "old")
    assert [watch.check(lambda probe, text=text: text) for text in ["old", "new", "new", "old", "old"]] == [
        0,
        1,
        1,
        0,
        0,
    ]


def test_a_router_that_mixes_two_models_alarms_within_three_checks():
    chance = random.Random(0)
    watches = [Watch(lambda probe: "yes") for _ in range(20)]
    assert all(any(watch.check(coin(chance, 0.5)) for _ in range(3)) for watch in watches)


def test_the_memory_works_from_a_copy_without_content(hosted):
    probes = ["a", "b", "c"]
    hosted.watch(*probes).record()
    assert hosted.check()["outcome"] == "stable"
    hosted.answers = {probe: [*[f"The usual answer to {probe}."] * 2, "Hushword"] for probe in probes}
    checks = []
    for number in range(5):
        store = f"clone-{number}"
        earlier = f"clone-{number - 1}" if number else ".oloproof"
        assert hosted.cli("store", "merge", earlier, "--store", store, "--without-content").code == 0
        assert not any(b"Hushword" in data for data in hosted.project.snapshot(store).values())
        checks.append(hosted.cli("drift", "check", "--json", "--store", store).json)
    assert [check["pooled_checks"] for check in checks] == [1, 2, 3, 4, 5]
    assert (checks[0]["outcome"], checks[-1]["outcome"]) == ("stable", "changed")
    assert checks[-1]["since"] == checks[0]["check_id"]
    assert hosted.cli("drift", "check", "--json", "--store", "empty").json["outcome"] == "stable"


def test_checks_of_an_edited_prompt_are_remembered_apart(hosted):
    hosted.watch("a").record().check()
    assert hosted.watch({"id": "a", "prompt": "Something quite different now"}).check()["pooled_checks"] == 0
    check = hosted.watch("a").check()
    assert (check["outcome"], check["pooled_checks"]) == ("stable", 1)
