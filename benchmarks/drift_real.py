"""The drift check against a real server: a baseline of one model is stable, and another behind its name trips it.

    python benchmarks/drift_real.py [--environment DIR]

The first run installs PyTorch and `transformers serve` into an environment of their own, and downloads two models
(about 1 GB) from Hugging Face. It exits 1 unless both checks end as they should.
"""

import argparse
import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

from harness import OLOPROOF

REQUIREMENTS = ["torch==2.13.0", "transformers[serving]", "requests", "pillow"]
FIRST, SECOND = "HuggingFaceTB/SmolLM2-135M-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct"
SERVED_NAME = "assistant"
PROMPTS = {
    "sky": "Why is the sky blue?",
    "apology": "Write one sentence to a customer whose parcel is late.",
    "python": "Write a Python function that doubles a number.",
    "trip": "Suggest one thing to do in Lisbon.",
}
DOWNLOAD = """
import sys, huggingface_hub
print(huggingface_hub.snapshot_download(sys.argv[1], allow_patterns=["*.json", "*.txt", "model.safetensors"]))
"""


def prepare(environment):
    if not (environment / "bin/transformers").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", *REQUIREMENTS], check=True)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def serving(environment, model, folder, port):
    """Through a link, so that each model is served, and echoed, under the one name."""
    link = folder / SERVED_NAME
    link.unlink(missing_ok=True)
    link.symlink_to(subprocess.check_output([environment / "bin/python", "-c", DOWNLOAD, model], text=True).strip())
    return running([environment / "bin/transformers", "serve", SERVED_NAME, "--dtype", "float32"], folder, port)


@contextmanager
def running(command, folder, port):
    log, address = folder / "server.log", ["--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as output:
        server = subprocess.Popen([*command, *address], cwd=folder, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 300
        while not is_up(port):
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The server did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.5)
        yield
    finally:
        server.terminate()
        server.wait()


def is_up(port):
    with suppress(OSError), build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health", timeout=2):
        return True
    return False


def drift(folder, *arguments):
    print(f"\n$ oloproof drift {' '.join(arguments)}", flush=True)
    return subprocess.run([OLOPROOF, "drift", *arguments], cwd=folder).returncode


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--environment", type=Path, default=Path.home() / ".cache/oloproof/drift-real")
    environment = parser.parse_args().environment.absolute()
    prepare(environment)
    with TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        spec = {
            "endpoint": {"base_url": f"http://127.0.0.1:{port}", "model": SERVED_NAME, "max_tokens": 16},
            "probes": [{"id": probe, "prompt": prompt} for probe, prompt in PROMPTS.items()],
        }
        (folder / "drift.yaml").write_text(json.dumps(spec))
        with serving(environment, FIRST, folder, port):
            recorded = drift(folder, "baseline") == 0
            drift(folder, "check")
        with serving(environment, SECOND, folder, port):
            drift(folder, "check")
        history = subprocess.check_output([OLOPROOF, "drift", "history", "--json"], cwd=folder)
    checks = json.loads(history)["checks"][::-1]
    outcomes, names = [check["outcome"] for check in checks], {check["model"] for check in checks}
    print(f"\nOutcomes: {outcomes}. Echoed names: {sorted(map(str, names))}.")
    return int(not (recorded and outcomes == ["stable", "drifted"] and len(names) == 1))


if __name__ == "__main__":
    sys.exit(main())
