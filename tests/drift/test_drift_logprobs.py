"""The first token's logprobs are compared where the endpoint gives them."""

import json
import random
import time
from math import exp, log

import pytest

from oloproof_runtime.drift.decision import JointTest, Sample
from oloproof_schema.drift.record import Basis


def giving(hosted, first, runner_up=-3.0):
    def answer(request):
        reply = hosted.completion("Yes")
        if request.body.get("logprobs"):
            choices = [{"token": "Yes", "logprob": first()}, {"token": "No", "logprob": runner_up}]
            reply["choices"][0]["logprobs"] = {"content": [{**choices[0], "top_logprobs": choices}]}
        request.reply(reply)

    return answer


def test_logprobs_are_held_against_their_own_noise(hosted):
    chance = random.Random(0)
    hosted.answers["a"] = giving(hosted, lambda: log(0.9))
    hosted.watch("a").record()
    assert hosted.server.seen[0]["body"]["top_logprobs"] == 5
    hosted.answers["a"] = giving(hosted, lambda: chance.gauss(log(0.9), 0.03))
    noisy = hosted.check()
    assert (noisy["outcome"], noisy["by_id"]["a"]["logprobs"]) == ("stable", "compared")
    hosted.answers["a"] = giving(hosted, lambda: log(0.55))
    moved = hosted.check()
    assert (moved["outcome"], moved["by_id"]["a"]["logprobs"]) == ("changed", "moved")


@pytest.mark.parametrize(
    ("noise_before", "noise_now", "shift", "least", "most"),
    [(0, 0.03, 0, 0, 1), (0.3, 0.3, 0, 0, 2), (0.001, 0.05, 0.09, 57, 60)],
)
def test_simulated_alarm_rates(noise_before, noise_now, shift, least, most):
    chance, probes, alarms = random.Random(0), "abcdef", 0
    bases = dict.fromkeys(probes, Basis(entry="0" * 64, request="0" * 64))

    def sample(size, noise, shift, probes=probes):
        def choices():
            return {token: exp(chance.gauss(mean + shift, noise)) for token, mean in (("x", -1.5), ("y", -2))}

        return Sample({p: ["x"] * size for p in probes}, {p: [choices() for _ in range(size)] for p in probes})

    for _ in range(60):
        test = JointTest(sample(10, noise_before, 0), sample(3, noise_now, shift), 0.01, len(probes), bases, [])
        alarms += test.conclude(sample(10, noise_now, shift, test.suspects()[:5])).p_value <= 0.01
    assert least <= alarms <= most


def test_logprobs_that_are_gone_are_a_change(hosted):
    hosted.answers["a"] = giving(hosted, lambda: log(0.9))
    hosted.watch("a").record()
    hosted.answers["a"] = "Yes"
    outcome = hosted.cli("drift", "check")
    assert (outcome.code, "logprobs of `a` are gone" in outcome.out) == (4, True)
    assert hosted.watch("a", logprobs=False).check()["outcome"] == "stable"


@pytest.mark.parametrize("too_small", [float("-inf"), -9999, -3.4e38, None])
def test_a_runner_up_that_is_too_small_has_probability_zero(hosted, too_small):
    hosted.answers["a"] = giving(hosted, lambda: 0.0, too_small)
    hosted.watch("a").record()
    baseline = json.loads(hosted.baseline_path.read_text(), parse_constant=pytest.fail)
    assert baseline["probes"]["a"]["captures"][0]["logprobs"][0] == {"Yes": 1, "No": 0}
    assert hosted.check()["outcome"] == "stable"


@pytest.mark.parametrize("message", ["Logprobs is not enabled for this model", "Request contains an invalid argument"])
def test_an_endpoint_that_refuses_them_is_checked_on_text_alone(hosted, message):
    def answer(request):
        if "logprobs" in request.body:
            return request.reply([{"error": {"code": 400, "message": message}}], 400)
        return request.reply(hosted.completion("Yes"))

    hosted.answers["a"] = answer
    outcome = hosted.watch("a").record().cli("drift", "check")
    assert (outcome.code, "text alone" in outcome.out) == (0, True)


def test_a_baseline_without_logprobs_asks_for_none(hosted):
    hosted.answers["a"] = giving(hosted, lambda: log(0.9))
    hosted.watch("a", logprobs=False).record()
    assert "logprobs" not in hosted.entries["a"]["captures"][0]
    assert hosted.watch("a").check()["by_id"]["a"]["logprobs"] == "absent"
    assert not any("logprobs" in request["body"] for request in hosted.server.seen)


def test_llama_cpp_is_asked_without_its_cache_and_one_call_at_a_time(hosted):
    under_way = []

    def answer(request):
        under_way.append(request)
        time.sleep(0.01)
        is_alone = len(under_way) == 1 and request.body.get("cache_prompt") is False
        under_way.remove(request)
        request.reply(hosted.completion("alone" if is_alone else "tied") | {"timings": {"prompt_n": 1}})

    hosted.answers["a"] = answer
    assert hosted.watch("a").record().entries["a"]["captures"][0]["answers"] == ["alone"] * 10


def test_an_answer_from_a_response_cache_is_no_sample(hosted):
    hosted.watch("a").record()
    reply = hosted.completion("The usual answer to a.")
    hosted.answers["a"] = lambda request: request.reply(reply, headers={"X-OpenRouter-Cache-Status": "HIT"})
    check = hosted.check()
    assert (check["outcome"], check["by_id"]["a"]["errors"]) == ("unreachable", ["cached answer"])
