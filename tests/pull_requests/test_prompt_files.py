"""The plan diff follows prompts into their files, and each of a drift spec's endpoints."""

import json


def test_an_edit_to_a_probes_prompt_file_is_a_change_that_quotes_nothing(repo):
    repo.write("drift.yaml", {"probes": [{"id": "a", "prompt": "Hello"}]})
    repo.commit().write("a.txt", "Hello\n")
    repo.write("drift.yaml", {"probes": [{"id": "a", "prompt_file": "a.txt"}]})
    assert repo.effects() == {}
    repo.commit().write("a.txt", "Hushword\n")
    assert repo.effects() == {"probes.a.prompt": "weakens"}
    assert "Hushword" not in repo.cli("plan", "--dry-run", "--base", "main", "--summary", "markdown").out


def test_an_edit_to_a_chat_systems_prompt_file_is_a_change(repo):
    repo.write("agent.txt", "Be brief.")
    repo.setup(system={"chat": {"system_prompt_file": "agent.txt"}}).commit()
    repo.write("agent.txt", "Be kind.")
    assert "system_prompt" in json.dumps(repo.changes())


def test_dropping_an_endpoint_or_a_limit_weakens(repo):
    probe = {"id": "a", "prompt": "Hello", "max_latency_s": 5}
    repo.write("drift.yaml", {"endpoints": {"one": {}, "two": {}}, "probes": [probe]})
    repo.commit().edit("drift.yaml", "endpoints.two", ...)
    repo.edit("drift.yaml", "probes.0.max_latency_s", 9)
    assert repo.effects() == {"endpoints.two": "weakens", "probes.a.max_latency_s": "weakens"}
