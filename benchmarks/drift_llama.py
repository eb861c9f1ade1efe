"""This benchmark runs the drift check against llama.cpp's server, with four slots.

    python benchmarks/drift_llama.py [--environment DIR] [--checks 30] [--swaps 20] [--threads N]

The first run installs conda-forge's llama.cpp with micromamba, and converts SmolLM2-135M-Instruct to f16 and Q8_0.
It exits 1 when an unchanged model alarms over once in 30 checks, or the step from f16 to Q8_0 is caught under 95%.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from drift_real import FIRST, PROMPTS, SERVED_NAME, free_port, running

TEMPERATURES = (0, 0.7)
MOST_ALARMS, LEAST_CAUGHT = 1 / 30, 0.95


def prepare(environment):
    programs, f16 = environment / "bin", environment / "f16.gguf"
    if not (programs / "llama-server").exists():
        packages = ["llama.cpp=*=cpu*", "python=3.12", "pip"]
        subprocess.run(["micromamba", "create", "-yq", "-p", environment, "-c", "conda-forge", *packages], check=True)
    if not (environment / "Q8_0.gguf").exists():
        subprocess.run([programs / "pip", "install", "--quiet", "gguf", "huggingface_hub"], check=True)
        subprocess.run([programs / "python", Path(__file__).with_name("smollm_gguf.py"), FIRST, f16], check=True)
        quantize = [programs / "llama-quantize", f16, environment / "Q8_0.gguf", "Q8_0", "1"]
        subprocess.run(quantize, check=True, capture_output=True)


def drift(project, *arguments):
    command = [sys.executable, "-m", "oloproof", "drift", *arguments, "--json"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    if done.returncode not in (0, 1, 4):
        sys.exit(done.stdout + done.stderr)
    return json.loads(done.stdout)


def write_project(project, port, temperature):
    project.mkdir()
    spec = {
        "endpoint": {"base_url": f"http://127.0.0.1:{port}", "model": SERVED_NAME, "max_tokens": 2},
        "concurrency": 4,
        "temperature": temperature,
        "probes": [{"id": probe, "system_prompt": "Be brief.", "prompt": prompt} for probe, prompt in PROMPTS.items()],
    }
    (project / "drift.yaml").write_text(json.dumps(spec))


def report(before, after, temperature, checks):
    """Whether the target is met."""
    alarms = sum(check["outcome"] != "stable" for check in checks)
    share = alarms / len(checks)
    holds = share <= MOST_ALARMS if before == after else share >= LEAST_CAUGHT
    cells = [before, after, str(temperature), f"{alarms} of {len(checks)}", "met" if holds else "MISSED"]
    print("|", " | ".join(cells), "|", flush=True)
    return holds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--environment", type=Path, default=Path.home() / ".cache/oloproof/drift-llama")
    parser.add_argument("--checks", type=int, default=30, help="of each unchanged model, in one history")
    parser.add_argument("--swaps", type=int, default=20, help="of Q8_0 against f16's baseline, each with no history")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    args = parser.parse_args()
    environment, port, held = args.environment.absolute(), free_port(), []
    prepare(environment)
    print("| Baseline | Checked | Temperature | Alarms | Target |\n|---|---|---|---|---|", flush=True)
    with TemporaryDirectory() as name:
        for weights in ("f16", "Q8_0"):
            command = [environment / "bin/llama-server", "--model", environment / f"{weights}.gguf", "--parallel", "4"]
            command += ["--alias", SERVED_NAME, "--ctx-size", "1024", "--threads", str(args.threads)]
            with running(command, Path(name), port):
                for temperature in TEMPERATURES:
                    write_project(project := Path(name, f"{weights}-{temperature}"), port, temperature)
                    drift(project, "baseline")
                    checks = [drift(project, "check") for _ in range(args.checks)]
                    held.append(report(weights, weights, temperature, checks))
                    if weights != "f16":
                        earlier = Path(name, f"f16-{temperature}")
                        checks = [drift(earlier, "check", "--store", f"swap-{swap}") for swap in range(args.swaps)]
                        held.append(report("f16", weights, temperature, checks))
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
