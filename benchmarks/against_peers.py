"""Times Oloproof and its peers side by side, as whole processes, and prints a Markdown table.

Usage: against_peers.py [PART ...], where the parts are the functions in PARTS.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import OLOPROOF, timed
from peer_environments import peer
from workload import MODEL, write_project

LATENCY_S = 0.05
HERE = Path(__file__).resolve().parent


def row(work, ours, against, result):
    print(f"| {work} | {ours} | {against} | {result} |", flush=True)


def versus(work, ours, name, theirs):
    row(work, ours, f"{name}: {theirs}", f"{theirs.seconds / ours.seconds:.1f}x as fast")


def fresh_run(folder, command=(OLOPROOF, "run"), repeats=5, **options):
    return timed(command, folder, repeats, before=lambda: shutil.rmtree(folder / ".oloproof", True), **options)


def script(python, name, folder, repeats=3):
    return timed([python, HERE / "peers" / name], folder, repeats, env={"PYTHONPATH": str(folder)})


def runs(scratch):
    for count in (300, 2_000, 20_000):
        folder = write_project(scratch / str(count), count)
        work, ours = f"`run`, {count:,} cases", fresh_run(folder)
        versus(work, ours, "pydantic-evals", script(peer("pydantic-evals"), "on_pydantic_evals.py", folder))
        if count < 20_000:
            versus(work, ours, "Inspect AI", script(peer("inspect-ai"), "on_inspect.py", folder, 1))
    stored = sum(path.stat().st_size for path in (folder / ".oloproof").rglob("*") if path.is_file())
    row("Store, 20,000 cases", f"{stored / 1e6:.2f} MB", "", "")
    other, namesake = write_project(scratch / "namesake", 20_000), peer("namesake", "oloproof")
    home = {"HOME": str(scratch)}
    versus(work, ours, "PyPI's oloproof", fresh_run(other, [namesake, "run"], 1, env=home))
    for mine, theirs in (
        (["plan", "--dry-run"], ["plan"]),
        (["gate"], ["gate", "latest"]),
        (["site", "--out", "site"], ["report", "latest", "--html", "report.html"]),
    ):
        timings = timed([OLOPROOF, *mine], folder, 5), timed([namesake, *theirs], other, 1, env=home)
        versus(f"`{mine[0]}`, 20,000 cases", timings[0], f"PyPI's oloproof `{theirs[0]}`", timings[1])


def million(scratch):
    folder = write_project(scratch, 1_000_000)
    ours, bare = fresh_run(folder, repeats=3), script(sys.executable, "bare_loop.py", folder)
    row("`run`, 1,000,000 cases", ours, f"bare loop: {bare}", f"{ours.seconds / bare.seconds:.2f}x the time")


def http(scratch):
    count, concurrency = 20_000, 64
    folder = write_project(scratch, count)
    with subprocess.Popen(
        [sys.executable, HERE / "slow_server.py", str(LATENCY_S)], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            system = f"system={{http: {{url: 'http://127.0.0.1:{server.stdout.readline().strip()}/'}}}}"
            ours = fresh_run(
                folder, [OLOPROOF, "run", "--set", system, "--set", f"concurrency.system={concurrency}"], 1
            )
        finally:
            server.terminate()
    ideal = count * LATENCY_S / concurrency
    row(
        "HTTP, 50 ms, 64 at once, 20,000 cases",
        ours,
        f"ideal: {ideal:.3g} s",
        f"{ideal / ours.seconds:.0%} of the rate",
    )


def cores(scratch):
    folder = write_project(scratch, 4_000)
    (folder / "app.py").write_text(
        MODEL.replace("    features =", "    sum(n * n for n in range(50_000))\n    features =")
    )
    available = sorted(os.sched_getaffinity(0))
    one, two = (
        fresh_run(folder, ["taskset", "-c", ",".join(map(str, available[:count])), OLOPROOF, "run"], 3)
        for count in (1, 2)
    )
    versus("CPU-bound callable, two cores", two, "one core", one)


def start(scratch):
    ours, bare = timed([OLOPROOF, "--help"], scratch, 21), timed([sys.executable, "-c", "pass"], scratch, 21)
    row("`--help`", ours, f"`python -c pass`: {bare}", f"{ours.seconds / bare.seconds:.1f}x the time")


PARTS = {part.__name__: part for part in (runs, million, http, cores, start)}

if __name__ == "__main__":
    print("| Work | Oloproof | Against | Result |\n|---|---|---|---|")
    for name in sys.argv[1:] or PARTS:
        with TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
