"""What a spec can watch: an application, several endpoints, prompts in files, tools and limits."""

import time

import pytest

from oloproof_files.ours import written_by_us


def calling(hosted, tool, text="One moment."):
    calls = [{"id": "x", "function": {"name": tool, "arguments": "{}"}}]
    return lambda request: request.reply(hosted.completion(text, tool_calls=calls))


def test_a_callable_is_watched(hosted):
    hosted.project.write("app.py", "def answer(value):\n    return {'label': value['text'].upper()}\n")
    probe = {"id": "a", "input": {"text": "refund"}, "required_keys": "label", "max_latency_s": 30}
    hosted.project.write("drift.yaml", {"system": {"callable": "app:answer"}, "probes": [probe]})
    assert hosted.record().check()["outcome"] == "stable"
    assert hosted.entries["a"]["captures"][0]["answers"][0] == '{"label":"REFUND"}'
    hosted.project.write("app.py", "def answer(value):\n    return {'label': 'something else entirely'}\n")
    assert hosted.check()["outcome"] == "drifted"
    hosted.project.write("app.py", "def answer(value):\n    raise ValueError(value)\n")
    assert hosted.check()["by_id"]["a"]["errors"] == ["ValueError"]
    assert hosted.server.seen == []


def test_an_http_service_is_watched(hosted):
    hosted.server.answer = lambda request: request.reply({"reply": f"About {request.body}"})
    system = {"http": {"url": hosted.server.url, "output_path": "reply"}}
    hosted.project.write("drift.yaml", {"system": system, "probes": [{"id": "a", "input": "refunds"}]})
    assert hosted.record().check()["outcome"] == "stable"
    assert hosted.entries["a"]["captures"][0]["answers"][0] == "About refunds"
    hosted.server.answer = lambda request: request.reply({}, 401)
    assert hosted.check()["outcome"] == "unreachable"


def test_each_endpoint_has_its_own_baseline_history_and_outcome(hosted):
    said = {"one": "The first model speaks", "two": "Quite another voice"}
    hosted.answers["a"] = lambda request: request.reply(hosted.completion(said[request.body["model"]]))
    endpoints = {name: {"model": name} for name in said}
    hosted.project.write("drift.yaml", {"endpoints": endpoints, "probes": [{"id": "a", "prompt": "a"}]})
    assert hosted.record().check()["outcome"] == "stable"
    assert sorted(path.name for path in hosted.baseline_path.parent.glob("*.json")) == [
        f"baseline.{n}.json" for n in said
    ]
    said["two"] = "Nothing like before"
    check = hosted.check()
    assert {name: each["outcome"] for name, each in check["endpoints"].items()} == {"one": "stable", "two": "drifted"}
    assert [each["pooled_checks"] for each in check["endpoints"].values()] == [1, 1]
    summary = hosted.cli("drift", "check", "--summary", "markdown", "--junit", "junit.xml").out
    assert "| Endpoint |" in summary and "Nothing like" not in summary
    assert b"two/a" in (hosted.project.root / "junit.xml").read_bytes()
    for command in (["check"], ["check", "--json"], ["baseline", "--endpoint", "one", "--json"]):
        assert written_by_us(hosted.project.write("out", hosted.cli("drift", *command).out))
    assert (hosted.cli("status").code, hosted.cli("site", "--out", "site").code) == (1, 0)
    assert hosted.record("--endpoint", "two").cli("status").code == 0
    assert len(hosted.cli("drift", "history", "--json").json["checks"]) == 10
    assert "did you mean `two`" in hosted.cli("drift", "baseline", "--endpoint", "twoo").err


def test_two_specs_in_one_folder_keep_their_answers_apart(hosted):
    before = hosted.watch("a").record().baseline_path.read_bytes()
    hosted.project.write("other.yaml", {"probes": [{"id": "a", "prompt": "b"}]})
    assert hosted.cli("drift", "check", "--config", "other.yaml").code == 3
    assert hosted.record("--config", "other.yaml").baseline_path.read_bytes() == before
    assert hosted.check()["outcome"] == "stable"


def test_a_folders_only_spec_keeps_the_usual_baseline(hosted):
    hosted.watch("a").record()
    (hosted.project.root / "drift.yaml").rename(hosted.project.root / "watch.yaml")
    assert hosted.cli("drift", "check", "--config", "watch.yaml").code == 0


def test_prompts_in_files(hosted):
    hosted.project.write("ask.txt", "a\n")
    hosted.project.write("agent.txt", "Be brief.\n")
    hosted.project.write(
        "drift.yaml", {"probes": [{"id": "a", "prompt_file": "ask.txt", "system_prompt_file": "agent.txt"}]}
    )
    hosted.record()
    assert [turn["content"] for turn in hosted.server.seen[0]["body"]["messages"]] == ["Be brief.", "a"]
    hosted.project.write("agent.txt", "Be kind.\n")
    assert hosted.check()["by_id"]["a"]["prompt_changed"]


def test_a_tool_call_beside_text_is_part_of_the_answer(hosted):
    tools = [{"type": "function", "function": {"name": "lookup_order"}}]
    hosted.answers["a"] = calling(hosted, "lookup_order")
    hosted.watch({"id": "a", "extra_body": {"tools": tools}}, "b").record()
    assert {r["body"]["messages"][0]["content"]: r["body"].get("tools") for r in hosted.server.seen} == {
        "a": tools,
        "b": None,
    }
    hosted.answers["a"] = calling(hosted, "refund_order")
    assert hosted.check()["outcome"] == "changed"
    check = hosted.watch({"id": "a", "required_tools": "lookup_order"}, "b").check()
    assert check["by_id"]["a"]["violations"] == ["no call of the tool `lookup_order`"]


def test_latency_and_token_limits(hosted):
    def slowly(request):
        time.sleep(0.3)
        request.reply(hosted.completion("The usual answer to a."))

    hosted.watch("a").record()
    assert hosted.watch({"id": "a", "max_output_tokens": 2, "max_latency_s": 30}).check()["outcome"] == "stable"
    hosted.answers["a"] = slowly
    check = hosted.watch({"id": "a", "max_output_tokens": 1, "max_latency_s": 0.2}).check()
    assert check["by_id"]["a"]["violations"] == ["over 1 output tokens", "a median latency over 0.2 s"]
    hosted.answers["a"] = lambda request: request.reply(hosted.completion("The usual answer to a.") | {"usage": None})
    assert hosted.watch({"id": "a", "max_output_tokens": 2}).check()["outcome"] == "broken"


@pytest.mark.parametrize(
    ("spec", "probe", "words"),
    [
        ({"endpoint": {}, "endpoints": {"x": {}}}, {"prompt": "a"}, "cannot be used together"),
        ({"system": {"http": {"url": "http://localhost:1"}}}, {"prompt": "a"}, "`prompt` is for an endpoint"),
        ({"system": {"callable": "absent:answer"}}, {"input": "a"}, "there is no module"),
        ({}, {"input": "a"}, "`input` is for a `system`"),
        ({}, {"prompt_file": "absent.txt"}, "there is no file"),
        ({}, {"prompt_file": "empty.txt"}, "is empty"),
        ({}, {"prompt_file": "."}, "cannot read"),
        ({}, {"prompt": "a", "system_prompt": "b", "system_prompt_file": "drift.yaml"}, "cannot be used together"),
        ({}, {"prompt": "a", "extra_body": {"stream": True}}, "cannot be set here"),
        ({}, {"prompt": "a", "extra_body": {"user": "${NEVER_SET}"}}, "NEVER_SET is not set"),
    ],
)
def test_mistakes_are_named(hosted, spec, probe, words):
    hosted.project.write("empty.txt", "\n")
    hosted.project.write("drift.yaml", {**spec, "probes": [{"id": "a", **probe}]})
    outcome = hosted.cli("drift", "check")
    assert (outcome.code, words in outcome.err) == (2, True), outcome.err
