import json
from collections import defaultdict
from itertools import count

import pytest


class Hosted:
    """A scripted model, and a project that watches it."""

    def __init__(self, project, serve):
        self.project, self.name, self.answers, self._turns = project, "model-1", {}, defaultdict(count)
        self.server = serve(self.answer)
        self.env = {"LLM_API_URL": self.server.url, "LLM_MODEL": "model"}
        self.baseline_path = project.root / "golden/baseline.json"

    def answer(self, request):
        """`answers` gives a prompt a text, a list to go round, or a function that replies for itself."""
        prompt = request.body["messages"][-1]["content"]
        answer = self.answers.get(prompt, f"The usual answer to {prompt}.")
        if isinstance(answer, list):
            answer = answer[next(self._turns[prompt]) % len(answer)]
        if callable(answer):
            return answer(request)
        return request.reply(self.completion(answer))

    def completion(self, content, finish_reason="stop", **message):
        return {
            "model": self.name,
            "choices": [{"message": {"content": content, **message}, "finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 7, "completion_tokens": 2},
        }

    def watch(self, *probes, **spec):
        """A probe is a mapping, or an id. Its prompt is its id unless it gives one."""
        probes = [{"id": probe} if isinstance(probe, str) else probe for probe in probes]
        probes = [probe if "messages" in probe else {"prompt": probe["id"], **probe} for probe in probes]
        self.project.write("drift.yaml", {"endpoint": {"retries": 0}, "probes": probes, **spec})
        return self

    def cli(self, *arguments, **env):
        return self.project.cli(*arguments, env=self.env | env)

    def record(self, *arguments):
        outcome = self.cli("drift", "baseline", *arguments)
        assert outcome.code == 0, outcome
        return self

    def check(self, **env):
        """The JSON, with `by_id` for its probes."""
        outcome = self.cli("drift", "check", "--json", **env)
        assert outcome.json["exit_code"] == outcome.code
        return outcome.json | {"by_id": {probe["id"]: probe for probe in outcome.json.get("probes", [])}}

    @property
    def entries(self):
        return json.loads(self.baseline_path.read_bytes())["probes"]


@pytest.fixture(autouse=True)
def no_real_endpoint(monkeypatch):
    for name in ("LLM_API_URL", "LLM_MODEL", "LLM_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def hosted(project, serve):
    return Hosted(project, serve)
