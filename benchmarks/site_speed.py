"""Times `oloproof site` and `oloproof report`, and measures the largest page.

python benchmarks/site_speed.py           one run of 20,000 cases, and 365 runs of 2,000
python benchmarks/site_speed.py --large   also a million cases, and 1,000 runs of 2,000
"""

import random
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from harness import OLOPROOF, timed
from workload import write_project

from oloproof_runtime.engine.store import Store
from oloproof_schema.canonical import encode_lines
from oloproof_schema.runs.record import Run


def stored_runs(folder, cases, runs, new_outputs=False):
    """One real run, and a copy for each later day. Each copy's scores are shuffled, so no two runs share a page."""
    write_project(folder, cases)
    subprocess.run([OLOPROOF, "run"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    store = Store(folder / ".oloproof")
    run, generator = store.records(Run)[0].record, random.Random(0)
    chunks = list(store.chunks(run.table, "score:correct"))
    with store.writing():
        for day in range(1, runs):
            shuffled = [store.put(encode_lines(generator.sample(chunk, len(chunk)))) for chunk in chunks]
            columns = run.table.columns | {"score:correct": shuffled}
            if new_outputs:
                outputs = store.chunks(run.table, "output")
                varied = ([output | {"score": round(generator.random(), 6)} for output in chunk] for chunk in outputs)
                columns["output"] = [store.put(encode_lines(chunk)) for chunk in varied]
            table = run.table.model_copy(update={"columns": columns})
            moment = datetime.fromisoformat(run.created_at) + timedelta(days=day)
            with mock.patch.object(store, "next_time", return_value=moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")):
                store.add(run.model_copy(update={"table": table}))


def measure(folder, label, arguments, repeats):
    out = folder / "out"
    timing = timed([OLOPROOF, *arguments], folder, repeats, before=lambda: shutil.rmtree(out, ignore_errors=True))
    sizes = [path.stat().st_size for path in out.rglob("*") if path.is_file()]
    files = f"{len(sizes):,} files, {sum(sizes) / 1e6:.1f} MB, the largest {max(sizes) / 1e3:.0f} kB"
    print(f"| {label} | `{' '.join(arguments)}` | {timing} | {files} |", flush=True)


def main():
    workloads = [(20_000, 1), (2_000, 365), *([(1_000_000, 1), (2_000, 1_000)] if "--large" in sys.argv else [])]
    site = ["site", "--out", "out"]
    commands = [site, [*site, "--include-content"], [*site, "--format", "markdown"], ["report", "--html", "out/r.html"]]
    print("| Store | Command | Time and memory | Output |\n|---|---|---|---|")
    for cases, runs in workloads:
        with TemporaryDirectory() as temporary:
            stored_runs(Path(temporary), cases, runs)
            for arguments in commands:
                measure(Path(temporary), f"{runs:,} × {cases:,} cases", arguments, repeats=3 if runs == 1 else 1)
    with TemporaryDirectory() as temporary:
        stored_runs(Path(temporary), 2_000, 365, new_outputs=True)
        measure(Path(temporary), "365 × 2,000 cases, no output alike", commands[1], repeats=1)


if __name__ == "__main__":
    main()
