"""Compiling drift.yaml, and the example."""

import subprocess
import sys

import pytest

KEY = "gsk_" + "a1B2" * 10


def test_every_mistake_is_placed_in_one_pass(project):
    spec = """
        alpha: 5
        probes:
          - {id: a, prompt: x, baned: [y], regex: "("}
          - {id: a, prompt: x, banned: [roll], required_substrings: [Rollback]}
          - {id: c}
    """
    project.write("drift.yaml", spec)
    found = project.cli("validate", "--json").json["diagnostics"]
    assert [(problem["line"], problem["message"].split()[0]) for problem in found] == [
        (1, "`alpha`"),
        (3, "unknown"),
        (3, "invalid"),
        (4, "the"),
        (4, "no"),
        (5, "`probes`:"),
    ]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"similarity": {"method": "embedding"}}, "needs a `model`"),
        ({"similarity": {"model": "e"}}, "is for embeddings"),
        ({"endpoint": {"base_url": "localhost:8000"}}, "not a web address"),
        ({"endpoint": {"extra_body": {"stream": True}}}, "`stream` cannot be set"),
        ({"endpoint": {"headers": {"api-key": KEY}}}, "a secret written here"),
        ({"endpoint": {"api_key_env": KEY}}, "a secret written here"),
        ({"baseline": "."}, "cannot read the baseline"),
    ],
)
def test_bad_settings_are_refused(hosted, spec, message):
    outcome = hosted.watch("a", **spec).cli("drift", "check")
    assert (outcome.code, message in outcome.err, KEY in outcome.err) == (2, True, False)


@pytest.mark.parametrize(
    ("probes", "samples", "warning"),
    [
        (12, {}, None),
        (1, {}, None),
        (1, {"baseline": 2, "check": 1}, "so the similarity floor alone decides"),
        (12, {"baseline": 1}, "so the similarity floor alone decides"),
        (12, {"baseline": 2}, "unless several probes change together"),
    ],
)
def test_the_plan_warns_when_the_samples_cannot_reach_alpha(hosted, probes, samples, warning):
    outcome = hosted.watch(*(f"p{n}" for n in range(probes)), samples=samples).cli("plan", "--dry-run")
    assert (outcome.code, hosted.server.seen) == (0, [])
    assert f"cannot reach alpha 0.01, {warning}" in outcome.err if warning else not outcome.err


def test_the_baseline_is_an_input_and_paths_follow_the_spec(project):
    project.write("watch/probes.yaml", "probes: [{id: 1.10, prompt: x, banned: [404]}]")
    project.write("watch/golden/baseline.json", {"outputs": {"1.10": "y"}})
    plan = project.cli("plan", "--dry-run", "--json", "--drift", "watch/probes.yaml").json
    assert [item["path"] for item in plan["inputs"]] == ["watch/golden/baseline.json", "watch/probes.yaml"]
    assert (plan["calls"]["system"], plan["hosts"], plan["secrets"]) == (3, ["${LLM_API_URL}"], ["LLM_API_KEY"])
    project.write("watch/golden/baseline.json", {"outputs": {"1.10": "z"}})
    assert project.cli("plan", "--dry-run", "--json", "--drift", "watch/probes.yaml").json["digest"] != plan["digest"]


def test_the_example_is_stable_until_its_model_is_swapped(project):
    def stand_in(command):
        return subprocess.check_output([sys.executable, "stand_in.py", command], cwd=project.root, text=True).strip()

    assert project.cli("init", "--example", "llm-drift").code == 0
    assert "not a real model" in stand_in("start")
    try:
        env = {"LLM_API_URL": stand_in("url"), "LLM_MODEL": "stand-in"}
        assert [project.cli("drift", action, env=env).code for action in ("baseline", "check")] == [0, 0]
        stand_in("swap")
        check = project.cli("drift", "check", "--json", env=env).json
    finally:
        stand_in("stop")
    assert check["outcome"] == "drifted"
    assert [probe["id"] for probe in check["probes"] if probe["outcome"] == "stable"] == ["summary"]
