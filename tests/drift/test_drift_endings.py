"""However a check ends, it has an outcome and a record."""

import pytest


def error(status, **fields):
    return lambda request: request.reply({"error": fields}, status)


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (error(401), "refused the key in LLM_API_KEY"),
        (error(429, type="insufficient_quota"), "used up"),
        (error(400, message="Your credit balance is too low to access the Anthropic API."), "used up"),
        (error(403, message="Key limit exceeded"), "used up"),
        (
            lambda r: r.reply([{"error": {"message": "API key not valid. Please pass a valid API key."}}], 400),
            "the key",
        ),
    ],
)
def test_a_refused_key_or_a_spent_quota_is_a_stored_outcome(hosted, refusal, words):
    assert hosted.watch("a", "b", concurrency=1).record().check()["outcome"] == "stable"
    hosted.server.answer, hosted.server.seen = refusal, []
    check = hosted.check(LLM_API_KEY="a-key-of-ours")
    assert (check["outcome"], check["exit_code"], len(hosted.server.seen)) == ("unreachable", 5, 1)
    assert hosted.cli("drift", "history", "--json").json["checks"][0]["check_id"] == check["check_id"]
    assert hosted.cli("status").code == 5
    printed = hosted.cli("drift", "check", LLM_API_KEY="a-key-of-ours").out
    assert words in " ".join(printed.split()) and "Retry" not in printed


@pytest.mark.parametrize("ending", ["filtered", "filtered with 400", "gone"])
def test_a_filter_or_a_retired_model_is_a_change(hosted, ending):
    hosted.watch("a").record()
    filtered = hosted.completion(None, "content_filter")
    hosted.answers["a"] = {
        "filtered": ["The usual answer to a.", *[lambda request: request.reply(filtered)] * 2],
        "filtered with 400": error(400, code="content_filter"),
        "gone": error(404, code="model_not_found"),
    }[ending]
    outcome = hosted.cli("drift", "check")
    assert outcome.code == 4 and "Change the probe or the model" in outcome.out and "Retry" not in outcome.out


@pytest.mark.parametrize(("lost", "outcome"), [(1, "stable"), (2, "unreachable")])
def test_a_check_that_lost_most_of_its_answers_is_not_stable(hosted, lost, outcome):
    hosted.watch("a").record()
    hosted.answers["a"] = [error(503)] * lost + ["The usual answer to a."] * (3 - lost)
    assert hosted.check()["outcome"] == outcome
