"""`drift baseline`, and the file that it keeps."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from unittest import mock

import pytest

from oloproof_compiler.drift.plan import compile_drift
from oloproof_compiler.session import Session
from oloproof_files.baseline import read_baseline
from oloproof_runtime.drift.recording import update_baseline
from oloproof_runtime.engine.context import Options
from oloproof_runtime.engine.executor import execute
from oloproof_runtime.engine.store import Store
from oloproof_schema.drift.baseline import Capture, Entry
from oloproof_schema.drift.record import DriftResult
from oloproof_schema.errors import InputError

FORMAT_1 = Path(__file__).with_name("baseline-format-1.json")
ENTRY = Entry(prompt="p", captures=[Capture(captured_at=None, model=None, settings={}, answers=["x"])])


def test_replacing_one_probe_leaves_the_others_byte_identical(hosted):
    hosted.answers |= {"a": ["z", "é 日本"], "b": "old b"}
    before = hosted.watch("c", "b", "a").record().baseline_path.read_text()
    assert list(hosted.entries) == ["a", "b", "c"]
    assert hosted.entries["a"]["captures"][0]["answers"] == ["z"] * 5 + ["é 日本"] * 5
    hosted.answers |= {"a": "new a", "b": "new b", "c": "new c"}
    after = hosted.record("--probe", "b").baseline_path.read_text()
    assert before.partition('"b": {')[0] == after.partition('"b": {')[0]
    assert before.partition('"c": {')[2] == after.partition('"c": {')[2]
    assert "é 日本" in after and "new b" in after and "old b" not in after
    assert not (hosted.project.root / ".oloproof").exists()


def test_samples_can_be_added_but_not_to_another_prompt(hosted):
    first = hosted.watch("a").record().entries["a"]["captures"]
    hosted.answers["a"], hosted.name = "Another day's answer", "model-2"
    captures = hosted.record("--add").entries["a"]["captures"]
    assert (captures[:1], captures[1]["model"]) == (first, "model-2")
    check = hosted.check()
    assert (check["outcome"], check["by_id"]["a"]["baseline_answers"]) == ("stable", 20)
    refused = hosted.watch({"id": "a", "prompt": "edited"}).cli("drift", "baseline", "--add")
    assert (refused.code, "answers another prompt" in refused.err) == (2, True)


def test_a_removed_probe_keeps_its_entry_until_it_is_pruned(hosted):
    kept = hosted.watch("a", "b").record().entries["a"]
    assert "`b`, which no probe checks" in hosted.watch("a").cli("validate").err
    calls = len(hosted.server.seen)
    assert hosted.record("--prune").entries == {"a": kept}
    assert len(hosted.server.seen) == calls
    assert "did you mean `a`?" in hosted.cli("drift", "baseline", "--probe", "aa").err


def test_an_error_inside_a_200_records_nothing(hosted):
    hosted.server.answer = lambda request: request.reply({"error": {"message": "overloaded"}})
    outcome = hosted.watch("a").cli("drift", "baseline")
    assert (outcome.code, "overloaded" in outcome.out) == (5, True)
    assert list(hosted.project.snapshot()) == ["drift.yaml"]


def test_a_probe_with_one_error_or_violation_keeps_its_old_entry(hosted):
    before = hosted.watch({"id": "a", "banned": "oops"}, "b", "c").record().entries
    hosted.answers |= {"a": ["fine"] * 9 + ["Oops"], "b": ["fine"] * 9 + [lambda r: r.reply(b"<html>")], "c": "fine"}
    outcome = hosted.cli("drift", "baseline", "--json")
    assert (outcome.code, outcome.json["recorded"]) == (1, {"c": 10})
    assert [hosted.entries[probe] == before[probe] for probe in "abc"] == [True, True, False]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "invalid JSON"),
        (b'{"probes": {"a": ', "invalid JSON"),
        (b"[]", "not a baseline"),
        (b'{"model": "m"}', "not a baseline"),
        (b'{"outputs": {"a": null}}', "corrupt at `outputs.a`"),
        (b'{"probes": {"a": {"prompt": "a", "captures": []}}}', "corrupt at `probes.a.captures`"),
        (b'{"format": 2, "probes": 1}', "format is 2"),
        (b"{\n<<<<<<< HEAD\n", "merge conflict"),
        ('{"outputs": {}}'.encode("utf-16"), "not UTF-8"),
        (b"[" * 100_000, "invalid JSON"),
    ],
)
def test_a_corrupt_baseline_is_named_and_left_alone(hosted, content, cause):
    hosted.watch("a").project.write("golden/baseline.json", content)
    for action in ("check", "baseline"):
        outcome = hosted.cli("drift", action)
        assert (outcome.code, cause in outcome.err, "golden/baseline.json" in outcome.err) == (2, True, True)
    assert (hosted.baseline_path.read_bytes(), hosted.server.seen) == (content, [])


def test_format_1_opens_and_is_written_back_unchanged(tmp_path):
    baseline = read_baseline(FORMAT_1, "baseline")
    assert {probe: entry.answers for probe, entry in baseline.entries().items()} == {
        "plain": ["One answer."],
        "greeting": ["Hello.", "Hello!", "こんにちは。"],
        "routing": ["billing"],
    }
    assert baseline.to_bytes() == FORMAT_1.read_bytes()
    (tmp_path / "windows.json").write_bytes(b"\xef\xbb\xbf" + FORMAT_1.read_bytes().replace(b"\n", b"\r\n"))
    assert read_baseline(tmp_path / "windows.json", "baseline").digest() == baseline.digest()


def test_a_baseline_past_the_size_limit_is_refused(tmp_path):
    (tmp_path / "huge.json").touch()
    os.truncate(tmp_path / "huge.json", 64_000_001)
    with pytest.raises(InputError, match="limit of 64 MB"):
        read_baseline(tmp_path / "huge.json", "huge.json")


def test_commands_at_once_keep_each_others_entries(hosted):
    """The server holds every answer back until all three have read the baseline."""
    hosted.watch("a", "b", samples={"baseline": 1}).record()
    hosted.watch("a", "b", "c", samples={"baseline": 1, "check": 1})
    everyone = threading.Barrier(5)
    hosted.server.answer = lambda request: (everyone.wait(60), request.reply(hosted.completion("new")))
    commands = [["baseline", "--probe", "a"], ["baseline", "--probe", "b", "--add"], ["check"]]
    processes = [hosted.project.spawn("drift", *command, env=hosted.env) for command in commands]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0, 1]
    answers = {probe: [c["answers"][0] for c in entry["captures"]] for probe, entry in hosted.entries.items()}
    assert answers == {"a": ["new"], "b": ["The usual answer to b.", "new"], "c": ["new"]}


def test_writers_take_turns(tmp_path):
    path = tmp_path / "baseline.json"
    writers = [
        threading.Thread(target=update_baseline, args=(path, lambda now: {f"p{len(now)}": ENTRY})) for _ in range(16)
    ]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert len(json.loads(path.read_text())["probes"]) == 16


KILLED_AT_EVERY_STEP = """
import itertools, os, signal, sys
from pathlib import Path
from oloproof_runtime.drift.recording import update_baseline
from oloproof_files.baseline import read_baseline
from oloproof_schema.drift.baseline import Entry

path = Path(sys.argv[1])
entry = read_baseline(path, "").entries()["greeting"]
for step in itertools.count():
    if not (child := os.fork()):
        left = itertools.count(step, -1)

        def trace(frame, event, argument):
            if not frame.f_code.co_filename.endswith(("recording.py", "paths.py")):
                return None
            if not next(left):
                os.kill(os.getpid(), signal.SIGKILL)
            return trace

        sys.settrace(trace)
        update_baseline(path, lambda now: {"new": entry})
        os._exit(0)
    status = os.waitpid(child, 0)[1]
    print(len(read_baseline(path, "").entries()))
    if not status:
        break
"""


def test_a_kill_before_any_line_of_the_write_leaves_the_old_or_the_new_baseline(tmp_path):
    path = tmp_path / "baseline.json"
    path.write_bytes(FORMAT_1.read_bytes())
    sizes = subprocess.check_output([sys.executable, "-c", KILLED_AT_EVERY_STEP, path], text=True).split()
    assert sizes == sorted(sizes) and sizes.count("3") > 15 and sizes.count("4") > 3 and set(sizes) == {"3", "4"}
    assert os.listdir(tmp_path) == ["baseline.json"]


def test_a_kill_while_sampling_leaves_the_baseline_as_it_was(hosted):
    before = hosted.watch("a", "b").record().project.snapshot()
    asked = threading.Event()
    hosted.answers["b"] = lambda request: asked.set()
    process = hosted.project.spawn("drift", "baseline", env=hosted.env)
    assert asked.wait(60)
    process.kill()
    process.communicate()
    assert (process.returncode, hosted.project.snapshot()) == (-signal.SIGKILL, before)


def test_a_baseline_written_after_the_plan_is_never_taken_for_a_passed_test(hosted):
    root = hosted.watch("a").project.root

    def run(plan):
        with mock.patch.dict(os.environ, hosted.env):
            return execute(plan, root, Store(root / ".oloproof"), Options(), DriftResult).stored.record

    without = compile_drift(Session(root), root / "drift.yaml")
    before = hosted.record().entries
    hosted.answers["a"] = "Something else"
    assert (run(without).outcome, hosted.entries) == ("no_baseline", before)
    with_baseline = compile_drift(Session(root), root / "drift.yaml")
    hosted.baseline_path.unlink()
    with pytest.raises(InputError, match="changed after the plan was made"):
        run(with_baseline)
