"""`drift check`, end to end against a loopback server."""

import json
import random
import socket
import threading

import zstandard

SECRET = "sk-test-4f9a7c1e0b2d"


def outcomes(check):
    return {probe["id"]: probe["outcome"] for probe in check["probes"]}


def failing(status, body=None):
    return lambda request: request.reply(body or {"error": {"message": "no"}}, status)


def test_an_unchanged_model_is_stable_and_is_asked_afresh_each_time(hosted):
    hosted.watch("a", {"id": "b", "messages": [{"role": "system", "content": "s"}, {"role": "user", "content": "b"}]})
    before = hosted.record().baseline_path.read_bytes()
    for calls in (26, 32):
        check = hosted.check()
        assert (check["outcome"], check["exit_code"], check["p_value"]) == ("stable", 0, 1)
        assert len(hosted.server.seen) == calls
    assert check["by_id"]["a"].items() >= {"similarity": 1, "violations": [], "errors": []}.items()
    assert check["usage"].items() >= {"calls": 6, "prompt_tokens": 42, "completion_tokens": 12}.items()
    assert hosted.baseline_path.read_bytes() == before
    sent = hosted.server.seen[-1]
    assert (sent["path"], sent["body"]["temperature"]) == ("/v1/chat/completions", 0)
    assert {len(seen["body"]["messages"]) for seen in hosted.server.seen} == {1, 2}


def test_one_changed_probe_among_eleven_noisy_ones_is_named(hosted):
    chance, noisy = random.Random(1), [f"noisy{n}" for n in range(11)]
    for probe in noisy:
        hosted.answers[probe] = [" ".join(f"w{word}" for word in chance.sample(range(30), 8)) for _ in range(40)]
    hosted.answers["steady"] = "Paris is the capital."
    hosted.watch("steady", *noisy, concurrency=1).record()
    most_calls = hosted.cli("plan", "--dry-run", "--json").json["calls"]["system"]
    hosted.answers["steady"] = "I cannot help with that."
    check = hosted.check()
    assert (check["outcome"], check["exit_code"]) == ("drifted", 1)
    assert outcomes(check) == {"steady": "drifted", **dict.fromkeys(noisy, "stable")}
    assert check["by_id"]["steady"]["second_look"]
    assert 46 <= check["usage"]["calls"] <= most_calls == 86


def test_one_changed_probe_among_unvarying_ones_shows_its_diff_and_when_it_began(hosted):
    hosted.answers["a"] = "Take the red pill now"
    hosted.watch("a", "b", "c").record()
    assert hosted.check()["outcome"] == "stable"
    hosted.answers["a"] = "Take a blue pill\x1b[2J\n::error::x"
    first = hosted.check()
    hosted.server.answer = failing(503)
    assert hosted.check()["outcome"] == "unreachable"
    hosted.server.answer = hosted.answer
    shown = hosted.cli("drift", "check")
    assert shown.code == 1
    assert "Take [-the red-] {+a blue+} pill" in shown.out
    assert "\x1b" not in shown.out and "\n::" not in shown.out
    history = hosted.cli("drift", "history", "--json").json["checks"]
    assert [check["outcome"] for check in history] == ["drifted", "unreachable", "drifted", "stable"]
    assert (first["began_at"], history[0]["began_at"]) == (None, first["created_at"])
    assert hosted.cli("drift", "history", "--limit", "1").out.count("drifted") == 1
    assert hosted.cli("store", "verify").code == 0


def test_a_small_steady_change_or_another_echoed_name_asks_for_review(hosted):
    hosted.answers["a"] = "one two three four five six seven eight nine ten"
    hosted.watch("a", "b").record()
    hosted.name = "model-2"
    renamed = hosted.check()
    assert (renamed["outcome"], renamed["exit_code"], renamed["p_value"]) == ("changed", 4, 1)
    assert (renamed["model"], renamed["baseline_model"]) == ("model-2", "model-1")
    hosted.name = "model-1"
    hosted.answers["a"] += " eleven"
    check = hosted.check()
    assert (check["exit_code"], outcomes(check)) == (4, {"a": "changed", "b": "stable"})


def test_one_bad_sample_breaks_a_probe_and_outranks_an_outage(hosted):
    hosted.answers["a"] = '<think>oops</think>{"a": 1}'
    hosted.watch({"id": "a", "must_be_json": True, "banned": ["oops"]}, "b").record()
    assert hosted.check()["outcome"] == "stable"
    hosted.answers |= {"a": ['{"a": 1}', '{"a": 1}', '{"a": "OOPS"}'], "b": failing(500)}
    check = hosted.check()
    assert (check["exit_code"], outcomes(check)) == (1, {"a": "broken", "b": "unreachable"})
    assert check["by_id"]["a"]["violations"] == ["holds the banned text `oops`"]
    assert check["by_id"]["b"]["errors"] == ["HTTP 500"]


def test_an_error_among_answers_is_reported_but_one_in_a_second_look_leaves_it_open(hosted):
    hosted.answers |= {"a": "same", "b": ["yes", "no", "maybe so", "not now"]}
    hosted.watch("a", "b", concurrency=1).record()
    hosted.answers["a"] = ["same", "same", failing(502)]
    check = hosted.check()
    assert (check["outcome"], check["by_id"]["a"]["errors"]) == ("stable", ["HTTP 502"])
    replies = iter(["other"])
    hosted.answers["a"] = lambda r: r.reply(hosted.completion(text)) if (text := next(replies, 0)) else r.reply({}, 502)
    assert outcomes(hosted.check()) == {"a": "unreachable", "b": "stable"}


def test_an_outage_of_many_probes_is_stored_after_few_calls(hosted):
    hosted.watch(*(f"p{n}" for n in range(150)))
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        check = hosted.check(LLM_API_URL=f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert (check["exit_code"], set(outcomes(check).values())) == (5, {"unreachable"})
    assert check["usage"]["calls"] < 20
    assert check["by_id"]["p0"]["errors"][-1] == "connection failed"
    assert len(hosted.cli("drift", "history", "--json").json["checks"]) == 1
    assert not hosted.baseline_path.exists()


def test_a_stalled_server_costs_one_round_of_timeouts(hosted):
    release = threading.Event()
    hosted.server.answer = lambda request: release.wait(30)
    check = hosted.watch(*"abcdefghijkl", endpoint={"timeout_s": 0.2}).check()
    release.set()
    assert check["outcome"] == "unreachable"
    assert len(hosted.server.seen) <= 16


def test_one_failing_probe_does_not_cut_off_the_others(hosted):
    hosted.answers["a"] = failing(500)
    assert outcomes(hosted.watch("a", "b").check()) == {"a": "unreachable", "b": "no_baseline"}


def test_a_new_probe_is_recorded_if_its_constraints_hold(hosted):
    hosted.watch("a").record()
    before = hosted.entries["a"]
    hosted.watch("a", "new")
    check = hosted.check()
    assert (check["exit_code"], check["by_id"]["new"]["recorded"]) == (3, True)
    assert hosted.entries["a"] == before
    assert len(hosted.entries["new"]["captures"][0]["answers"]) == 10
    hosted.watch("a", "new", {"id": "bad", "must_be_json": True})
    assert outcomes(hosted.check()) == {"a": "stable", "new": "stable", "bad": "broken"}
    assert "bad" not in hosted.entries


def test_edited_prompts_and_settings_are_labelled(hosted):
    hosted.answers |= {"Be brief": "Yes.", "Be thorough": "Let me explain at length."}
    hosted.watch({"id": "a", "prompt": "Be brief"}, "b").record()
    hosted.watch({"id": "a", "prompt": "Be thorough"}, "b", temperature=0.5)
    shown = hosted.cli("drift", "check")
    assert shown.code == 1
    assert "Prompt change: `a`" in shown.out and "Be [-brief-]{+thorough+}" in shown.out
    assert "captured with another `temperature`" in shown.out


def test_a_plain_baseline_is_decided_by_the_floor_and_kept(hosted):
    hosted.name = "model-2026-01-01"
    plain = {"model": "model", "captured_at": "2026-01-01", "outputs": {"a": "one two three four"}, "by": "a script"}
    hosted.project.write("golden/baseline.json", plain)
    hosted.answers["a"] = "One two three, five"
    check = hosted.watch("a").check()
    assert (check["outcome"], check["p_value"], check["by_id"]["a"]["similarity"]) == ("stable", None, 0.6)
    hosted.answers["a"] = "one five"
    assert outcomes(hosted.watch("a", "b").check()) == {"a": "drifted", "b": "no_baseline"}
    assert json.loads(hosted.baseline_path.read_text()).items() >= plain.items()


def test_too_few_samples_still_catch_a_wholly_changed_probe(hosted):
    hosted.watch("a", "b", samples={"baseline": 2, "check": 1}).record()
    hosted.answers["a"] = "Something else"
    assert outcomes(hosted.check()) == {"a": "drifted", "b": "stable"}


def test_a_key_that_the_server_repeats_is_in_no_file_and_no_output(hosted):
    hosted.answers["b"] = lambda request: request.reply(hosted.completion(request.headers["Authorization"]))
    hosted.answers["a"] = lambda request: request.reply({"detail": request.headers["Authorization"]}, 422)
    hosted.watch("a", "b")
    runs = [
        hosted.cli("drift", *arguments, LLM_API_KEY=SECRET)
        for arguments in (["baseline"], ["check"], ["check", "--json"])
    ]
    assert [run.code for run in runs] == [5, 5, 5]
    assert "Bearer ${LLM_API_KEY}" in runs[1].out
    files = hosted.project.snapshot()
    texts = [zstandard.decompress(data) if "objects" in name else data for name, data in files.items()]
    assert not any(SECRET.encode() in text for text in texts)
    assert not any(SECRET in run.out + run.err for run in runs)


def test_unset_variables_and_refused_keys_are_named_and_change_nothing(hosted):
    before = hosted.watch("a").record().project.snapshot()
    unset = hosted.cli("drift", "check", LLM_MODEL="")
    assert (unset.code, "LLM_MODEL is not set" in unset.err) == (2, True)
    hosted.server.answer = failing(401)
    refused = hosted.cli("drift", "baseline", LLM_API_KEY=SECRET)
    assert (refused.code, "refused the key in LLM_API_KEY" in refused.err) == (5, True)
    assert hosted.project.snapshot() == before


def embedding_server(serve, vectors):
    def answer(request):
        rows = [{"index": n, "embedding": vectors[text[:1]]} for n, text in enumerate(request.body["input"])]
        request.reply({"data": rows[::-1], "usage": {"prompt_tokens": 5}})

    return serve(answer)


def test_embeddings_set_the_floor_and_get_no_key_of_the_chat_endpoint(hosted, serve):
    embeddings = embedding_server(serve, {"Y": [3, 4], "S": [4, 3], "N": [4, -3]})
    hosted.answers |= {"a": "Yes", "blank": "", "long": "Y" * 70_000}
    similarity = {"method": "embedding", "model": "e", "base_url": embeddings.url}
    hosted.watch("a", "blank", "long", similarity=similarity).record()
    hosted.answers["a"] = "Sure"
    check = hosted.check(LLM_API_KEY=SECRET)
    assert (check["outcome"], check["similarity_floor"]) == ("changed", 0.9)
    assert [probe["similarity"] for probe in check["probes"]] == [0.96, 1, 1]
    assert check["embedding_usage"]["prompt_tokens"] == 5
    (request,) = embeddings.seen
    assert "Authorization" not in request["headers"]
    assert (request["path"], request["body"]["encoding_format"]) == ("/v1/embeddings", "float")
    assert all(0 < len(text) <= 2000 for text in request["body"]["input"])
    hosted.answers["a"] = "No"
    assert hosted.check()["outcome"] == "drifted"
    embeddings.answer = lambda request: request.reply({"data": []})
    failed = hosted.check()
    assert (failed["outcome"], failed["by_id"]["a"]["errors"]) == ("unreachable", ["embeddings: wrong count"])


def test_small_samples_are_still_tested_together(hosted):
    probes = [f"p{n}" for n in range(8)]
    hosted.answers = dict.fromkeys(probes, "The refund is approved and will be paid this week")
    hosted.watch(*probes, samples={"baseline": 3}).record()
    hosted.answers = dict.fromkeys(probes, "The refund is not approved and will not be paid this week")
    assert hosted.check()["outcome"] == "changed"


def test_indentation_is_part_of_an_answer(hosted):
    hosted.answers["a"] = "if ready:\n    go()\nstop()"
    hosted.watch("a").record().answers["a"] = "if ready:\n    go()\n    stop()"
    assert hosted.check()["outcome"] == "changed"


def test_a_call_that_is_cut_off_does_not_escape_the_token_limit(hosted):
    hosted.watch({"id": "a", "max_output_tokens": 50}).record()
    hosted.answers["a"] = ["The usual answer to a."] * 2 + [lambda r: r.reply(hosted.completion("", "length"))]
    assert hosted.check()["outcome"] == "broken"
