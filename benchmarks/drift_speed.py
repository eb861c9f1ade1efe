"""Times `drift check` as a whole process, against a loopback server that answers at once.

python benchmarks/drift_speed.py
"""

import asyncio
import json
import random
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web
from harness import OLOPROOF, timed

SIZES = [(12, 60), (120, 60), (1200, 60), (12, 600), (12, 6000)]
"""Probes, and the words in each answer."""


class NoisyModel:
    """A third of the words vary from one answer to the next. `version` decides the rest."""

    def __init__(self):
        self.version, self.words, self.noise = 0, 0, random.Random(0)

    async def answer(self, request):
        prompt = (await request.json())["messages"][0]["content"]
        usual = random.Random(f"{self.version} {prompt}").choices(range(5000), k=self.words)
        usual[::3] = self.noise.choices(range(20), k=len(usual[::3]))
        text = " ".join(f"w{word}" for word in usual)
        return web.json_response({"model": "noisy", "choices": [{"message": {"content": text}}]})


def start(model):
    application = web.Application()
    application.router.add_post("/v1/chat/completions", model.answer)
    loop, runner = asyncio.new_event_loop(), web.AppRunner(application, access_log=None)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{runner.addresses[0][1]}"


def main():
    model = NoisyModel()
    endpoint = {"base_url": start(model), "model": "noisy"}
    print("| Probes | Words an answer | `drift baseline` | `drift check`, unchanged | `drift check`, swapped |")
    print("|---|---|---|---|---|")
    for probes, model.words in SIZES:
        with TemporaryDirectory() as folder:
            spec = {"endpoint": endpoint, "probes": [{"id": f"p{n}", "prompt": f"Say {n}"} for n in range(probes)]}
            Path(folder, "drift.yaml").write_text(json.dumps(spec))
            recording = timed([OLOPROOF, "drift", "baseline"], folder, repeats=1)
            # One check in a hundred may be a false alarm.
            unchanged = timed([OLOPROOF, "drift", "check"], folder, allowed=(0, 1, 4))
            model.version += 1
            swapped = timed([OLOPROOF, "drift", "check"], folder, allowed=(1,))
        print(f"| {probes:,} | {model.words:,} | {recording} | {unchanged} | {swapped} |", flush=True)


if __name__ == "__main__":
    main()
