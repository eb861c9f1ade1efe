from oloproof_files.ours import written_by_us
from oloproof_schema.drift.record import ProbeResult


def test_a_probes_texts_are_content(hosted):
    probe = {"id": "a", "prompt": "hushprompt", "banned": ["hushban"], "required_substrings": ["hushneed"]}
    probe["regex"] = "hushneed|hushregex"
    hosted.answers["hushprompt"] = "hushneed"
    hosted.watch(probe).record().watch(probe, endpoint={"extra_body": {"hushkey": "hushvalue"}})
    hosted.answers["hushprompt"] = "hushban"
    summary = hosted.cli("drift", "check", "--summary", "markdown", "--junit", "public/junit.xml").out
    assert "holds the banned text" in summary and "hush" not in summary
    assert hosted.cli("site", "--out", "public/site").code == 0
    assert hosted.cli("store", "merge", ".oloproof", "--store", "public/store", "--without-content").code == 0
    assert [name for name, data in hosted.project.snapshot("public").items() if b"hush" in data] == []

    check = hosted.check()
    assert check["sent"]["hushkey"] == "hushvalue" and "`hushban`" in check["by_id"]["a"]["violations"][0]
    assert "hushregex" in hosted.cli("drift", "check").out
    hosted.cli("site", "--out", "full", "--include-content")
    assert any(b"hushregex" in data for data in hosted.project.snapshot("full").values())


def test_an_earlier_releases_record_loads_without_its_quotations():
    stored = {"id": "a", "outcome": "broken", "similarity": None, "errors": []}
    probe = ProbeResult.model_validate(stored | {"violations": ["no match for the regex `a`\nb`"]})
    assert probe.violations == ["no match for the regex"]


def test_what_drift_prints_is_known_as_ours(hosted):
    hosted.watch("a")
    commands = ["baseline", "check", "check --summary markdown", "baseline --json", "check --json", "history --json"]
    printed = (hosted.project.write("out", hosted.cli("drift", *command.split()).out) for command in commands)
    assert list(map(written_by_us, printed)) == [*["terminal output"] * 2, "Markdown summary", *["JSON output"] * 3]


def test_a_constraint_sees_a_key_that_nothing_keeps(hosted):
    key = "sk-live-0123456789abcdef"
    hosted.watch({"id": "a", "banned": ["sk-live"]}).record()
    hosted.answers["a"] = f"The key is {key}."
    check = hosted.check(LLM_API_KEY=key)
    assert check["outcome"] == "broken" and key not in str(check)
    assert key.encode() not in hosted.project.contents()


def test_a_probes_regex_cannot_hang_a_check(hosted, monkeypatch):
    monkeypatch.setattr("oloproof_runtime.scoring.time_limit._LIMIT_S", 0.05)
    hosted.answers["a"] = "aaa"
    hosted.watch({"id": "a", "regex": "^(a+)+$"}).record()
    hosted.answers["a"] = "a" * 60 + "!"
    assert hosted.check()["outcome"] == "broken"
