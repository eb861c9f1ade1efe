"""The drift test against SciPy and simulation; similarity, constraints and word diffs."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, permutation_test

from oloproof_reports.view.word_diff import word_diff
from oloproof_runtime.drift.constraints import violations
from oloproof_runtime.drift.sampling import Replies
from oloproof_runtime.drift.significance import DriftTest
from oloproof_runtime.drift.similarity import jaccard, ngram_kernel
from oloproof_runtime.drift.splits import TIE, Pooled
from oloproof_schema.drift.spec import Probe
from oloproof_stats.drift_power import FIRST_LOOK_SHARE, second_look_size, smallest_p


def babble(chance, count, words=6, length=3, prefix="w"):
    return [" ".join(f"{prefix}{chance.randrange(words)}" for _ in range(length)) for _ in range(count)]


def scipy_p_value(baseline, fresh):
    kernel = ngram_kernel([*baseline, *fresh])

    def mmd(old, new):
        old, new = old.astype(int), new.astype(int)
        return kernel[np.ix_(old, old)].mean() + kernel[np.ix_(new, new)].mean() - 2 * kernel[np.ix_(old, new)].mean()

    sides = np.split(np.arange(len(kernel)), [len(baseline)])
    result = permutation_test(sides, mmd, alternative="greater", n_resamples=np.inf, vectorized=False)
    return np.mean(result.null_distribution >= result.statistic - TIE)


@pytest.mark.parametrize(("old", "new", "words"), [(10, 3, 6), (10, 3, 2), (6, 6, 3), (3, 9, 2), (5, 2, 1)])
def test_p_values_agree_with_scipy(old, new, words):
    chance = random.Random(old + words)
    baseline, fresh = babble(chance, old, words, 2), babble(chance, new, words + (words > 1), 2)
    expected, pooled = scipy_p_value(baseline, fresh), Pooled(baseline, fresh)
    assert pooled.exact_p_value() == pytest.approx(expected)
    drawn = pooled.sampled(20_000, np.random.default_rng(0))
    assert np.mean(drawn >= pooled.observed - TIE) == pytest.approx(expected, abs=0.015)
    first_look = DriftTest({"a": baseline}, {"a": fresh}, 0.01, 1).conclude({}).p_value
    assert first_look == pytest.approx(min(expected / FIRST_LOOK_SHARE, 1), abs=0.02)


@pytest.mark.parametrize(("old", "new"), [(10, 3), (10, 10), (4, 20)])
def test_the_plan_knows_the_smallest_p_value(old, new):
    assert Pooled(["a"] * old, ["b"] * new).exact_p_value() == pytest.approx(smallest_p(old, new))


def both_looks(baseline, later, alpha):
    test = DriftTest(baseline, {probe: answers[:3] for probe, answers in later.items()}, alpha, len(baseline))
    size = second_look_size(len(baseline["p0"]), alpha, len(baseline))
    return test.conclude({probe: later[probe][3 : 3 + size] for probe in test.suspects()})


def test_false_alarms_over_both_looks_stay_within_alpha():
    chance, alpha, trials = random.Random(0), 0.1, 300
    alarms = 0
    for _ in range(trials):
        answers = {f"p{n}": babble(chance, 23, words) for n, words in enumerate((1, 2, 4, 30))}
        finding = both_looks({p: a[:10] for p, a in answers.items()}, {p: a[10:] for p, a in answers.items()}, alpha)
        assert bool(finding.moved) == (finding.p_value <= alpha)
        alarms += bool(finding.moved)
    assert binom.ppf(0.001, trials, alpha / 2) < alarms <= binom.ppf(0.99, trials, alpha)


@pytest.mark.parametrize("size", [5, 10, 45])
def test_a_wholly_changed_noisy_probe_is_found_whatever_the_baselines_size(size):
    chance = random.Random(size)
    baseline = {f"p{n}": babble(chance, size, 12, 8) for n in range(12)}
    later = {probe: babble(chance, 33, 12, 8, "x" if probe == "p7" else "w") for probe in baseline}
    assert both_looks(baseline, later, 0.01).moved == {"p7"}


def test_the_order_of_answers_does_not_count():
    chance = random.Random(3)
    baseline, fresh = ({f"p{n}": babble(chance, size) for n in range(3)} for size in (10, 3))
    backwards = [{probe: side[probe][::-1] for probe in reversed(side)} for side in (baseline, fresh)]
    assert DriftTest(baseline, fresh, 0.01, 3).conclude({}) == DriftTest(*backwards, 0.01, 3).conclude({})


@pytest.mark.parametrize(("one", "other"), [("42", "-42"), ("👍", "👎"), ("a b", "b a"), ("", "."), ("是", "否")])
def test_the_kernel_tells_short_answers_apart(one, other):
    assert ngram_kernel([one, other])[0, 1] < 0.7


@pytest.mark.parametrize(
    ("one", "other", "low", "high"),
    [
        ("The cat sat.", "the CAT, sat", 1, 1),
        ("a b c", "a b d", 0.5, 0.5),
        ("", "", 1, 1),
        ("", "a", 0, 0),
        ("👍", "👎", 0, 0),
        ("café", "cafe\u0301", 1, 1),
        ("हिन्दी भाषा", "हिन्दी फ़िल्म", 0.33, 0.34),
        ("我们已经完成回滚，服务现在恢复正常。", "我们已经完成回滚，服务已经恢复正常。", 0.55, 0.99),
        ("我们已经完成回滚，服务现在恢复正常。", "很抱歉，我们无法回答这个问题。", 0, 0.2),
        ("ログイン画面のリンクから再設定できます。", "ログイン画面のリンクから再設定してください。", 0.55, 0.99),
        ("ログイン画面のリンクから再設定できます。", "申し訳ありませんが、お答えできません。", 0, 0.2),
    ],
)
def test_jaccard(one, other, low, high):
    assert low <= jaccard([one], [other])[0, 0] <= high


JSON_WITH_A = {"must_be_json": True, "required_keys": ["a"]}


@pytest.mark.parametrize(
    ("constraints", "answer", "broken"),
    [
        (JSON_WITH_A, '```json\n{"a": 1}\n```', []),
        (JSON_WITH_A, '```JSON\n{"a": null}\n```', []),
        (JSON_WITH_A, '```\n{"a": 1}\n```', []),
        (JSON_WITH_A, '{"a": 1, "b": "cut', ["not valid JSON", "missing the key `a`"]),
        (JSON_WITH_A, '["a", {"a": 1}]', ["missing the key `a`"]),
        ({"must_be_json": True}, "", ["not valid JSON"]),
        ({"required_keys": ["a.b"]}, '{"a": {"b": 0}}', []),
        ({"banned": ["straße"]}, "STRASSE", ["holds the banned text `straße`"]),
        ({"required_substrings": ["Rollback"]}, "rollback", ["missing the required text `Rollback`"]),
        ({"regex": "^a+$"}, "aa", []),
        ({"regex": "^a+$"}, "ab", ["no match for the regex `^a+$`"]),
        ({"schema": {"type": "array"}}, "```json\n[]\n```", []),
        ({"schema": {"type": "array"}}, "{}", ["not valid under the JSON Schema"]),
    ],
)
def test_constraints(constraints, answer, broken):
    replies = Replies(as_given={answer: answer})
    assert list(violations(Probe.model_validate({"id": "p", "prompt": "p", **constraints}), replies)) == broken


def sides(parts):
    return tuple("".join(text for change, text in parts if change != other) for other in ("added", "removed"))


@given(*[st.lists(st.sampled_from(["a", "bc", " ", "\n", "日", "本", ".", "\0", "é"])).map("".join)] * 2)
def test_a_diff_holds_both_texts(before, after):
    assert sides(word_diff(before, after)) == (before, after)


def test_a_diff_goes_by_word_and_in_unspaced_scripts_by_character():
    assert word_diff("a cat sat", "a car sat") == [
        ("same", "a "),
        ("removed", "cat "),
        ("added", "car "),
        ("same", "sat"),
    ]
    assert word_diff("今日は晴れ", "今日は雨") == [("same", "今日は"), ("removed", "晴れ"), ("added", "雨")]


def test_a_diff_of_long_texts_finds_edits_far_apart_and_survives_unrelated_ones():
    words = [f"w{n} " for n in range(50_000)]
    edited = [*words[:10], "new ", *words[10:40_000], *words[40_001:]]
    changes = [part for part in word_diff("".join(words), "".join(edited)) if part[0] != "same"]
    assert changes == [("added", "new "), ("removed", "w40000 ")]
    before, after = babble(random.Random(0), 2, words=150, length=50_000)
    assert sides(word_diff(before, after)) == (before, after)
