"""A generated store with a past: two projects, a dozen runs and 60 drift checks."""

from oloproof_runtime.engine.store import Store
from oloproof_schema.drift.record import DriftCheck
from support.perturbing import label, relate
from support.server import serving

LONG = "a_name_that_is_long_enough_to_push_a_table_off_a_narrow_screen"
APP = """
def predict(case, config):
    n, every = case["n"], config.get("every", 9)
    if n % 50 == every:
        raise (KeyError if n < 100 else ValueError)(n)
    return {"label": "abc"[(n + (n % every == 0)) % 3]}
"""
WORDY = """
def predict(case):
    is_confused = case["n"] < 30 and not case["text"].endswith("a late parcel")
    return {"label": (case["n"] + is_confused) % 2}
"""


def region(n):
    return ("north", "south", LONG)[n // 7 % 3]


def triage(project):
    """Its newest run fails a rule, and has slices, errors, a confusion matrix and a comparison."""
    suite = [
        {
            "id": f"c{n}",
            "input": {
                "n": n,
                "messages": [{"role": "system", "content": "Sort it."}, {"role": "user", "content": LONG}],
            },
            "expected": {"label": "abc"[n % 3]},
            "metadata": {"region": region(n)},
        }
        for n in range(210)
    ]
    evaluators = [
        {"type": "exact_match", "criterion": "correct", "field": "label"},
        {"type": "precision", "criterion": LONG, "field": "label", "positive": "a"},
    ]
    rules = [
        {"id": "accurate", "metric": "correct", "min": 0.8},
        {"id": LONG, "metric": "correct", "min": 0.8, "scope": "input.n>=105"},
        {"id": "even", "metric": "correct", "kind": "gap", "by": "metadata.region", "max": 0.5},
    ]
    return project.setup(suite, APP, rules=rules, evaluators=evaluators, slices=["metadata.region"], project="triage")


def _tickets(project):
    suite = [{"id": f"t{n}", "input": {"n": n, "text": f"ticket number {n} is about a late parcel"}} for n in range(60)]
    rules = [{"id": "steady", "metric": "flips_under_t", "max": 0.1}]
    relate(project, suite, {"kind": "typos", "rate": 0.5}, "text", WORDY, rules=rules)
    project.cli("run")
    label(project)
    project.cli("run")


def saying(answer):
    """For a chat server. `answer` takes the prompt."""

    def reply(request):
        message = {"role": "assistant", "content": answer(request.body["messages"][-1]["content"])}
        request.reply({"model": "m", "choices": [{"message": message, "finish_reason": "stop"}]})

    return reply


def drift_checks(project):
    """Four real checks, and copies. `refund` drifts at the 46th, and the other probe breaks at the 57th."""
    usual = "the refund is on its way"
    probes = [{"id": "refund", "prompt": "refund"}, {"id": LONG, "prompt": "other", "required_substrings": ["refund"]}]
    with serving(saying(lambda prompt: usual)) as server:
        endpoint = {"base_url": server.url, "model": "m", "retries": 0}
        project.write("drift.yaml", {"project": "triage", "endpoint": endpoint, "probes": probes})
        assert project.cli("drift", "baseline").code == 0
        store = Store(project.root / ".oloproof")
        for answer, days in (
            (server.answer, 45),
            (saying(lambda prompt: "the parcel was lost forever" if prompt == "refund" else usual), 9),
            (lambda request: request.reply({}, 503), 2),
            (saying(lambda prompt: "the parcel was lost forever"), 4),
        ):
            server.answer = answer
            project.cli("drift", "check")
            check = store.records(DriftCheck)[-1].record
            for _ in range(days - 1):
                store.add(check)


def write_history(project):
    _tickets(project)
    triage(project)
    for every in (20, 19, 17, 14, 13, 11, 10, 8, 7, 2):
        assert project.cli("run", "--set", f"system.config.every={every}").code in (0, 1, 3)
    project.write("compare.yaml", {"rules": [{"id": "better", "metric": "correct", "kind": "superiority"}]})
    assert project.cli("compare", "latest", "latest~1", "--policy", "compare.yaml").code == 1
    drift_checks(project)
    return project
