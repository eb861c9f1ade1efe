"""The OpenAI-compatible client, and the `chat` system built on it."""

import asyncio
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from oloproof_runtime.engine.workers.messages import CallFailure
from oloproof_runtime.systems.chat_client import ChatClient
from oloproof_schema.errors import InputError, RunError
from oloproof_schema.systems.endpoint import EndpointSpec

HELLO = [{"role": "user", "content": "hello"}]


@pytest.fixture
def waits(monkeypatch):
    asked = []

    async def sleep(seconds):
        asked.append(seconds)

    monkeypatch.setattr("oloproof_runtime.systems.http_client.sleep", sleep)
    return asked


@pytest.fixture
def call(hosted, monkeypatch, waits):
    """Calls a client whose server gives the `replies` in turn, and then the last for ever."""
    for name, value in hosted.env.items():
        monkeypatch.setenv(name, value)

    def call(*replies, using=lambda client: client.complete(HELLO, 0), **endpoint):
        queue = [reply if isinstance(reply, tuple) else (reply,) for reply in replies or [hosted.completion("hi")]]
        hosted.server.answer = lambda request: request.reply(*(queue.pop(0) if len(queue) > 1 else queue[0]))

        async def session():
            client = ChatClient(EndpointSpec.model_validate(endpoint))
            try:
                return await using(client)
            finally:
                await client.close()

        return asyncio.run(session())

    return call


@pytest.mark.parametrize(
    ("written", "path"),
    [
        *((written, "/v1/chat/completions") for written in ("", "/", "/v1", "/v1/", "/v1/chat/completions")),
        ("/api", "/api/v1/chat/completions"),
        ("/v1beta/openai/", "/v1beta/openai/chat/completions"),
        ("/inference/chat/completions", "/inference/chat/completions"),
        ("/openai/deployments/a%20b?api-version=1", "/openai/deployments/a%20b/chat/completions?api-version=1"),
    ],
)
def test_addresses(call, hosted, written, path):
    call(base_url=hosted.server.url + written)
    assert hosted.server.seen[0]["path"] == path


def test_only_what_is_set_is_sent(call, hosted):
    call(using=lambda client: client.complete(HELLO, None))
    answer = call(max_tokens=5, extra_body={"provider": {"order": ["${LLM_MODEL}"]}})
    bare, full = hosted.server.seen
    assert (bare["body"], "Authorization" in bare["headers"]) == ({"model": "model", "messages": HELLO}, False)
    assert full["body"] == bare["body"] | {"temperature": 0, "max_tokens": 5, "provider": {"order": ["model"]}}
    assert (answer.model, answer.sent["provider"]) == ("model-1", {"order": ["${LLM_MODEL}"]})


def test_the_default_key_goes_only_to_the_default_address(call, hosted, monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", "default-key\n")
    monkeypatch.setenv("AZURE_KEY", "azure-key")
    url = hosted.server.url
    call()
    call(base_url=url, api_key_env="LLM_API_KEY")
    call(base_url=url, headers={"api-key": "${AZURE_KEY}"}, query={"api-version": "2"})
    assert [seen["headers"].get("Authorization") for seen in hosted.server.seen] == ["Bearer default-key"] * 2 + [None]
    azure = hosted.server.seen[-1]
    assert (azure["headers"]["api-key"], azure["path"]) == ("azure-key", "/v1/chat/completions?api-version=2")
    with pytest.raises(RunError, match="api_key_env: LLM_API_KEY"):
        call(({}, 401), base_url=url)
    with pytest.raises(InputError, match="UNSET_KEY is not set"):
        call(api_key_env="UNSET_KEY")


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        *((({}, status), 3) for status in (408, 409, 429, 500, 503)),
        *((({}, status), 1) for status in (301, 400, 403, 404, 422)),
        ({"error": {"code": 502, "message": "provider down"}}, 3),
        ({"error": "no"}, 1),
        ({"choices": [{"message": {"content": "half"}, "finish_reason": "error"}]}, 1),
        *((body, 1) for body in ({"choices": []}, {"choices": [None]}, [], b"<html>", b"", b"null")),
    ],
)
def test_failures_cost_one_call_and_only_transient_ones_are_retried(call, hosted, waits, reply, requests):
    with pytest.raises(CallFailure):
        call(reply)
    assert (len(hosted.server.seen), waits) == (requests, sorted(waits))
    with pytest.raises(CallFailure):
        call(reply, retries=0)
    assert len(hosted.server.seen) == requests + 1


@pytest.mark.parametrize(
    "reply",
    [
        ({"error": {"type": "insufficient_quota", "code": "billing_hard_limit_reached"}}, 429),
        ({"error": {"code": 402}}, 200),
        (b"no", 401),
        ({}, 402),
        ({}, 429, {"Retry-After": "121"}),
    ],
)
def test_what_waiting_cannot_mend_stops_the_run_at_once(call, hosted, reply):
    with pytest.raises(RunError):
        call(reply)
    assert len(hosted.server.seen) == 1


def test_the_servers_wait_is_honoured(call, hosted, waits):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)
    asked = [{"retry-after-ms": "1500", "Retry-After": "9"}, {"Retry-After": "9"}, {"Retry-After": soon}]
    assert call(*(({}, 429, headers) for headers in asked), hosted.completion("hi"), retries=3).text == "hi"
    assert waits == [1.5, 9, pytest.approx(90, abs=10)]


def test_a_reasoning_models_refusals_are_learnt_once(call, hosted):
    refusals = [
        ({"error": {"code": "unsupported_parameter", "param": "max_tokens"}}, 400),
        ({"error": {"code": "unsupported_value", "param": "temperature"}}, 400),
    ]

    async def twice(client):
        return [await client.complete(HELLO, 0) for _ in range(2)]

    answers = call(*refusals, hosted.completion("hi"), using=twice, max_tokens=9)
    assert [answer.sent for answer in answers] == [{"max_completion_tokens": 9}] * 2
    assert len(hosted.server.seen) == 4
    with pytest.raises(CallFailure):
        call(refusals[1])


PARTS = [{"type": "thinking", "thinking": [{"text": "hm"}]}, {"type": "text", "text": "A"}, {"text": "B"}]


@pytest.mark.parametrize(
    ("message", "text", "raw"),
    [
        ({"content": "<think>\nhm\n</think>\n\nA"}, "A", None),
        ({"content": "hm\n</think>\n\nA"}, "A", None),
        ({"content": "Use <think> and </think>\ntags"}, "Use <think> and </think>\ntags", None),
        ({"content": "A", "reasoning": "hm"}, "A", "<think>hm</think>A"),
        ({"content": "A", "reasoning_content": "hm"}, "A", "<think>hm</think>A"),
        ({"content": PARTS}, "AB", "<think>hm</think>AB"),
        ({"content": None, "refusal": "I cannot."}, "I cannot.", "I cannot."),
        ({"content": "Cut of", "finish_reason": "length"}, "Cut of", None),
        ({"content": ""}, "", None),
        ({"content": "error"}, "error", None),
    ],
)
def test_the_answer_is_told_from_thinking(call, hosted, message, text, raw):
    answer = call(hosted.completion(**message))
    assert (answer.text, answer.raw) == (text, raw or message["content"])


def test_tool_calls_are_an_answer_without_their_ids(call, hosted):
    calls = [{"id": "call_93", "function": {"name": "f", "arguments": "{}"}}]
    assert call(hosted.completion(None, tool_calls=calls)).text == '[{"name":"f","arguments":"{}"}]'


@pytest.mark.parametrize(
    ("content", "finish_reason", "cause"),
    [
        (None, "length", "max_tokens"),
        ("<think>and so on", "length", "max_tokens"),
        (None, "content_filter", "content filter"),
        (None, "stop", "no answer"),
        ("<think>hm</think>", "stop", "no answer"),
    ],
)
def test_no_answer_is_a_failure_with_its_cause(call, hosted, content, finish_reason, cause):
    with pytest.raises(CallFailure, match=cause):
        call(hosted.completion(content, finish_reason))


@pytest.mark.parametrize(
    "rows",
    [[(0, [1])], [(0, [1]), (0, [1])], [(0, [1]), (1, [1, 2])], [(0, [1]), (1, "AAAA")], [(0, [1]), (1, [0])]],
)
def test_embeddings_that_do_not_pair_up_are_refused(call, rows):
    reply = {"data": [{"index": index, "embedding": vector} for index, vector in rows]}
    with pytest.raises(CallFailure):
        call(reply, using=lambda client: client.embed(["a", "b"]))


def run_suite(hosted, inputs, expected, field=None, **chat):
    suite = [{"id": n, "input": value, "expected": expected} for n, value in enumerate(inputs)]
    evaluators = [{"type": "exact_match", "criterion": "correct", "field": field, "expected_field": "."}]
    rules = [{"id": "all", "metric": "correct", "kind": "observed_count", "max_failures": 0}]
    hosted.project.setup(suite, system={"chat": chat}, evaluators=evaluators, rules=rules, concurrency={"system": 1})
    return hosted.cli("run", "--json")


def test_a_chat_system_fills_its_prompt_and_counts_tokens(hosted):
    hosted.server.answer = lambda request: request.reply(hosted.completion('```json\n{"label": "a"}\n```'))
    prompt = '{q} {{ user.name }} \\{q} {"label": "x"} {input}'
    inputs = [{"q": "{user}", "user": {"name": "N"}}, {"q": 1, "user": {}}]
    outcome = run_suite(hosted, inputs, "a", "label", prompt=prompt, system_prompt="Be brief", output="json")
    (request,) = hosted.server.seen
    assert [message["content"] for message in request["body"]["messages"]] == [
        "Be brief",
        '{user} N {q} {"label": "x"} {"q":"{user}","user":{"name":"N"}}',
    ]
    assert (outcome.code, outcome.decision["cases"]) == (3, {"observed": 1, "missing": 1, "excluded": 0})
    assert sum(usage["prompt_tokens"] for usage in outcome.json["usage"].values()) == 7


def test_a_chat_system_without_a_prompt_sends_the_input(hosted):
    hosted.answers["hello"] = "<think>hm</think>hi"
    assert run_suite(hosted, ["hello", HELLO, {"messages": HELLO}, {"question": "hello"}], "hi").code == 0
    assert [seen["body"]["messages"] for seen in hosted.server.seen] == [HELLO] * 4
    assert run_suite(hosted, ["hello"], "<think>hm</think>hi", "raw", output="full").code == 0


def test_a_system_prompt_is_filled_in_from_a_file_too(hosted):
    hosted.project.write("agent.txt", "The ticket is {text}.\n")
    run_suite(hosted, [{"text": "late"}], "a", system_prompt_file="agent.txt", prompt="Route it.")
    assert [turn["content"] for turn in hosted.server.seen[0]["body"]["messages"]] == [
        "The ticket is late.",
        "Route it.",
    ]
    misspelt = run_suite(hosted, [{"text": "late"}], "a", system_prompt="{txet}")
    assert misspelt.code == 2


def test_prose_in_place_of_json_is_a_wrong_answer(hosted):
    outcome = run_suite(hosted, ["hello"], "a", "label", output="json")
    assert (outcome.code, outcome.decision["cases"]["missing"]) == (1, 0)


def test_gemini_thinks_in_other_tags(call, hosted):
    assert call(hosted.completion("<thought>hm</thought>hi")).text == "hi"


def test_a_temperature_that_is_refused_in_words_alone_is_left_out(call, hosted):
    refusal = {"error": {"type": "invalid_request_error", "message": "`temperature` is deprecated for this model."}}
    assert call((refusal, 400), hosted.completion("hi")).sent == {}


def test_a_proxy_may_lack_its_scheme(call, hosted, monkeypatch):
    monkeypatch.setenv("http_proxy", hosted.server.url.removeprefix("http://"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert call().text == "hi"
    assert hosted.server.seen[0]["path"] == f"{hosted.server.url}/v1/chat/completions"


def test_a_key_within_the_address_is_hidden_when_an_error_repeats_it(call, hosted):
    with pytest.raises(CallFailure, match=r"no route /v1\?key=\[hidden\]"):
        call((b"no route /v1?key=abc%2B123", 404), base_url=hosted.server.url + "?key=abc%2B123")
