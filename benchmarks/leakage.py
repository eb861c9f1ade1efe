"""Time and memory of `leakage check`: 20,000 cases against training data of several formats and shapes.

Usage: python benchmarks/leakage.py [--rows N] [--folder DIR] [--repeats N] [NAME...]
"""

import argparse
import csv
import gzip
import shutil
from itertools import chain, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pyarrow.csv
import pyarrow.parquet
from harness import OLOPROOF, timed
from leakage_data import FAMILIES
from peer_environments import peer
from workload import loan_cases, write_rows

CASES, PLANTED = 20_000, 20
WITH_PANDAS = """\
import pandas

def inputs(name):
    rows = pandas.read_json(name, lines=True, precise_float=True)
    frame = pandas.DataFrame([value["features"] for value in rows["input"]])
    return frame.assign(region=frame["region"].str.lower().str.split().str.join(" "))

print(len(inputs("suite.jsonl").merge(inputs("training.jsonl").drop_duplicates())))
"""


def loans(folder, rows):
    write_rows(folder / "suite.jsonl", loan_cases(CASES))

    def training():
        return chain(loan_cases(rows - PLANTED, seed=1), loan_cases(PLANTED))

    write_rows(folder / "training.jsonl", training())
    with open(folder / "training.jsonl", "rb") as plain, gzip.open(folder / "training.jsonl.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)
    with open(folder / "training.csv", "w", newline="") as file:
        table = csv.DictWriter(file, ["id", "income", "debt_ratio", "age", "region", "label"])
        table.writeheader()
        table.writerows({"id": case["id"], **case["input"]["features"], **case["expected"]} for case in training())
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(folder / "training.csv"), folder / "training.parquet")


def drawn(draw, share_of_rows=1.0, cases=CASES):
    def write(folder, rows):
        def inputs(seed):
            random = Random(seed)
            return iter(lambda: draw(random), None)

        write_rows(folder / "suite.jsonl", ({"input": value} for value in islice(inputs(0), cases)))
        others = islice(inputs(1), int(rows * share_of_rows) - PLANTED)
        write_rows(folder / "training.jsonl", chain(others, islice(inputs(0), PLANTED)))

    return write


WORKLOADS = {
    "loans": loans,
    "2 numbers": drawn(FAMILIES["2 numbers"].draw),
    "30 numbers": drawn(FAMILIES["30 numbers"].draw, 0.2),
    "500 columns": drawn(lambda random: {f"x{n}": round(random.random(), 4) for n in range(500)}, 0.02, 2000),
    "templates": drawn(FAMILIES["booking template"].draw),
    "short texts": drawn(FAMILIES["short texts"].draw, 0.3),
    "long texts": drawn(FAMILIES["long texts"].draw, 0.03, 2000),
}


def measure(name, folder, args):
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / "oloproof.yaml").write_text("dataset: suite.jsonl\n")
        WORKLOADS[name](folder, args.rows)
    for file in sorted(folder.glob("training.*")):
        command = [OLOPROOF, "leakage", "check", "--training", file.name]
        exact, near = (timed([*command, *flags], folder, args.repeats, allowed=(3,)) for flags in ([], ["--near"]))
        print(f"| {name} | {file.name}, {file.stat().st_size / 1e6:.0f} MB | {exact} | {near} |", flush=True)
    if name == "loans":
        print(f"| {name}, with pandas | training.jsonl | {timed([peer('pandas'), '-c', WITH_PANDAS], folder, 1)} | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path, help="keep the generated data here, for the next run")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    print("| Data | Training file | Exact | `--near` |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for name in args.names:
            measure(name, (args.folder or Path(scratch)) / f"{name}-{args.rows}", args)
