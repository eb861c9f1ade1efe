"""User code in workers: whatever it does costs one case."""

import pytest

from support.project import cases

MISBEHAVING = """
import asyncio, ctypes, os, re, sys, time

{definition}
    if case["n"] == 17:
        {action}
    return {{"label": case["say"]}}
"""
PLAIN = "def predict(case):"
WAITING = "def predict(case):\n    time.sleep(0.03)"
ASYNC = "async def predict(case):\n    await asyncio.sleep(0.01)"


@pytest.mark.parametrize("definition", [PLAIN, WAITING, ASYNC], ids=["plain", "threads", "async"])
@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("raise KeyboardInterrupt", "exception"),
        ("sys.exit(0)", "exit"),
        ("os._exit(0)", "crash"),
        ("ctypes.string_at(0)", "crash"),
        ("time.sleep(600)", "timeout"),
        ("re.match('(a+)+$', 'a' * 60 + 'b')", "timeout"),
        ("return object()", "bad_output"),
    ],
)
def test_misbehaviour_costs_its_own_case(project, definition, action, cause):
    app = MISBEHAVING.format(definition=definition, action=action)
    system = {"timeout_s": 1 if cause == "timeout" else 60}
    outcome = project.setup(cases(150), app, system, concurrency={"system": 24}).cli("run", "--json")
    assert outcome.decision["cases"] == {"observed": 149, "missing": 1, "excluded": 0}
    assert outcome.decision["missing_causes"] == {cause: 1}
    assert outcome.json["errors"][0]["examples"] == ["c17"]


def test_a_failed_call_keeps_its_traceback(project):
    project.setup(app=MISBEHAVING.format(definition=PLAIN, action="1 / 0")).cli("run")
    shown = project.cli("inspect", "latest", "--case", "c17").out
    assert 'File "app.py", line 5, in predict' in shown
    assert "ZeroDivisionError" in shown
    assert "oloproof_runtime" not in shown
    assert [case["id"] for case in project.cli("inspect", "--failures", "--json").json["cases"]] == ["c17"]


def test_numpy_values_are_values_and_printing_leaves_json_clean(project):
    app = """
    import os, numpy as np

    def predict(case):
        print("noise"); os.write(1, b"more"); os.write(2, b"::error::x")
        scores = dict(zip(np.array(["x"]), np.array([0.5])))
        return [np.int64(1), np.float32(0.5), np.bool_(True), np.array([[1, 2]]), np.str_("s"), scores, np.nan]
    """
    expected = [1, 0.5, True, [[1, 2]], "s", {"x": 0.5}, None]
    project.setup(cases(30, expected=expected), app, evaluators=[{"type": "exact_match", "criterion": "correct"}])
    outcome = project.cli("run", "--json")
    assert (outcome.code, outcome.decision["estimate"], outcome.err) == (0, 1, "")


def test_an_object_that_is_returned_again_and_changed_is_taken_as_it_was(project):
    app = "out = {}\ndef predict(case):\n    out['label'] = case.pop('say')\n    return out"
    assert project.setup(cases(900, 100), app).cli("run", "--json").decision["estimate"] == 0.9


@pytest.mark.parametrize("prefix", ["", "async "])
@pytest.mark.parametrize("action", ["raise ValueError", "os._exit(1)"])
def test_a_batched_callable_loses_only_the_case_at_fault(project, prefix, action):
    app = f"""
    import os
    {prefix}def predict(rows):
        assert len(rows) <= 16
        if any(row["n"] == 17 for row in rows):
            {action}
        return [{{"label": row["say"]}} for row in rows]
    """
    outcome = project.setup(cases(90, 10), app, {"batch_size": 16}).cli("run", "--json")
    assert (outcome.decision["cases"]["missing"], outcome.decision["failures"]) == (1, 10)


def test_a_batch_of_the_wrong_length_is_never_matched_up(project):
    project.setup(app="def predict(rows):\n    return [{'label': 'a'}] * (len(rows) - 1)", system={"batch_size": 25})
    assert project.cli("run", "--json").decision["cases"]["observed"] == 0


@pytest.mark.parametrize(
    ("concurrency", "prefix", "pause"),
    [(4, "", "time.sleep"), (20, "", "time.sleep"), (20, "async ", "await asyncio.sleep")],
)
def test_waiting_systems_reach_their_concurrency_and_no_more(project, concurrency, prefix, pause):
    app = f"""
    import asyncio, os, time
    os.makedirs("active", exist_ok=True)

    {prefix}def predict(case):
        open(mark := f"active/{{case['n']}}", "w").close()
        for _ in range(2000):
            {pause}(0.01)
            if (most := len(os.listdir("active"))) >= {concurrency} or os.path.exists("reached"):
                break
        open("reached", "w").close()
        os.remove(mark)
        return {{"label": most}}
    """
    project.setup(cases(200), app, concurrency={"system": concurrency}).cli("run")
    seen = project.cli("inspect", "--failures", "--limit", "0", "--json").json["cases"]
    assert max(case["output"]["label"] for case in seen) == concurrency


def test_the_model_loads_once_in_each_worker_and_each_case_is_called_once(project):
    app = """
    import os
    log = open("calls.log", "a", buffering=1)
    log.write(f"load {os.getpid()}\\n")

    def predict(case):
        log.write(f"call {case['n']}\\n")
        return {"label": "a"}
    """
    project.setup(cases(3000), app, concurrency={"system": 2}).cli("run")
    lines = (project.root / "calls.log").read_text().splitlines()
    assert len(lines) == len(set(lines))
    assert 3001 <= len(lines) <= 3002


def test_config_and_the_decorator(project):
    app = """
    from oloproof import system

    @system(name="named in code", version="7")
    def predict(case, config):
        return {"label": config["answer"]}
    """
    project.setup(app=app, system={"config": {"answer": "${ANSWER}"}})
    assert "ANSWER is not set" in project.cli("run").err
    outcome = project.cli("run", env={"ANSWER": "a"})
    assert outcome.code == 0
    assert "named in code 7" in outcome.out
    assert project.cli("gate").code == 0
    assert project.cli("gate", env={"ANSWER": "b"}).code == 3


@pytest.mark.parametrize(
    ("app", "code", "complaint"),
    [
        ("import absent_package\ndef predict(case): ...", 2, 'absent_package\' (in "app.py", line 1'),
        ("import sys\nsys.exit(0)\ndef predict(case): ...", 2, "sys.exit(0)"),
        ("import os\nos._exit(0)\ndef predict(case): ...", 2, "exit status 0"),
        ("def predict(a, b): ...", 2, "cannot be called with one input"),
        ("predict = 3", 2, "cannot be called"),
        ("import time\ntime.sleep(600)\ndef predict(case): ...", 5, "load_timeout_s"),
    ],
)
def test_a_system_that_cannot_load_stores_nothing(project, app, code, complaint):
    outcome = project.setup(app=app, system={"load_timeout_s": 1 if code == 5 else 60}).cli("run")
    assert (outcome.code, (project.root / ".oloproof").exists()) == (code, False)
    assert complaint in outcome.err


def test_outputs_past_the_limits_are_missing(project):
    app = """
    def predict(case):
        deep = "a"
        for _ in range({0: 101, 1: 5000}.get(case["n"], 0)):
            deep = [deep]
        return {"label": "a", "extra": "x" * 64_000_000 if case["n"] == 2 else deep}
    """
    assert project.setup(app=app).cli("run", "--json").decision["cases"]["missing"] == 3


def test_a_key_that_user_code_reads_and_raises_is_not_stored(project):
    app = "import os\ndef predict(case):\n    raise ValueError(os.environ['VENDOR_API_KEY'])"
    project.setup(app=app).cli("run", env={"VENDOR_API_KEY": "sk-0123456789abcdef"})
    shown = project.cli("inspect", "--case", "c0").out
    assert "${VENDOR_API_KEY}" in shown
    assert "sk-0123" not in shown
