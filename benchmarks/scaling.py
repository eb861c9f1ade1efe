"""Times each remaining command at a usual size and at ten times it, and prints a Markdown table."""

import csv
import json
import random
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow
import pyarrow.parquet
from harness import OLOPROOF, timed
from workload import MODEL, loan_cases, write_project, write_rows

FLAT_MODEL = "def predict(row):\n    return {'label': 'approve' if row['income'] > 100 * row['debt_ratio'] else 'deny'}"
BLOCKED = (0, 1, 3, 4)


def ours(folder, *arguments, repeats=3):
    return timed([OLOPROOF, *arguments], folder, repeats, BLOCKED)


def flat_rows(count, extra_columns=0):
    generator = random.Random(1)
    for case in loan_cases(count):
        extra = {f"x{column}": round(generator.random(), 5) for column in range(extra_columns)}
        yield {"id": case["id"], **case["input"]["features"], **extra, **case["expected"]}


def flat_run(folder, name):
    (folder / "app.py").write_text(FLAT_MODEL)
    return ours(folder, "run", "--set", f"dataset={{path: {name}, expected: label}}")


def csv_suite(folder, count, extra_columns=0):
    with open(write_project(folder, 0) / "suite.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, next(flat_rows(1, extra_columns)))
        writer.writeheader()
        writer.writerows(flat_rows(count, extra_columns))
    return flat_run(folder, "suite.csv")


def parquet_suite(folder, count):
    table = pyarrow.Table.from_pylist(list(flat_rows(count)))
    pyarrow.parquet.write_table(table, write_project(folder, 0) / "suite.parquet")
    return flat_run(folder, "suite.parquet")


def long_texts(folder, count):
    generator = random.Random(2)
    words = [generator.randbytes(3).hex() for _ in range(5000)]
    cases = (
        c | {"input": c["input"] | {"text": " ".join(generator.choices(words, k=3000))}} for c in loan_cases(count)
    )
    write_rows(write_project(folder, 0) / "suite.jsonl", cases)
    return ours(folder, "run")


def sliced(folder, count):
    cases = (case | {"group_id": number // 5} for number, case in enumerate(loan_cases(count)))
    write_rows(write_project(folder, 0) / "suite.jsonl", cases)
    return ours(folder, "run", "--set", "slices=[input.features.region, input.features.age]")


def seeds(folder, count):
    checkpoints = {f"seed_{seed}": {"config": {"seed": seed}} for seed in range(5)}
    recipe = {"recipe": "r", "checkpoints": checkpoints, "rule": {"id": "r", "criterion": "correct", "min": 0.5}}
    model = MODEL.replace("(case)", "(case, config)").replace("100", "(100 + config['seed'])")
    (write_project(folder, count) / "app.py").write_text(model)
    (folder / "seeds.yaml").write_text(json.dumps({"seeds": recipe}))
    return ours(folder, "seeds")


def compare(folder, count):
    ours(write_project(folder, count), "run", repeats=1)
    (folder / "app.py").write_text((folder / "app.py").read_text().replace("100", "90"))
    ours(folder, "run", repeats=1)
    (folder / "release.yaml").write_text("rules: [{id: r, metric: correct, kind: non_inferiority, margin: 0.02}]")
    return ours(folder, "compare", "latest", "latest~1")


def with_history(*arguments):
    def measure(folder, count):
        script = f"import oloproof\nplan = oloproof.compile()\nfor _ in range({count}): oloproof.run(plan)"
        history = folder.parent / f"history-{count}"
        if not history.exists():
            timed([sys.executable, "-c", script], write_project(history, 300), 1)
        return ours(shutil.copytree(history, folder), *arguments)

    return measure


def python_api(folder, count):
    return timed([sys.executable, "-c", "import oloproof; oloproof.run()"], write_project(folder, count))


def many_files(folder, count):
    write_project(folder, 300)
    for number in range(count):
        (part := folder / "features" / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        (part / f"{number}.bin").write_text(str(number))
    ours(folder, "run", repeats=1)
    return ours(folder, "gate")


def large_checkpoint(folder, megabytes):
    with open(write_project(folder, 300) / "weights.bin", "wb") as file:
        file.truncate(megabytes * 10**6)
    ours(folder, "run", repeats=1)
    return ours(folder, "gate")


def large_outputs(folder, count):
    padded = "\nimport os\nplain = predict\npredict = lambda case: plain(case) | {'text': os.urandom(50_000).hex()}\n"
    (write_project(folder, count) / "app.py").write_text(MODEL + padded)
    return ours(folder, "run", repeats=1)


WORK = {
    "`run`, CSV cases": (csv_suite, 20_000),
    "`run`, Parquet cases": (parquet_suite, 20_000),
    "`run`, CSV cases of 500 columns": (lambda folder, count: csv_suite(folder, count, 500), 2_000),
    "`run`, cases of 21 kB of text": (long_texts, 2_000),
    "`run`, grouped cases in 67 slices": (sliced, 20_000),
    "`oloproof.run()`, cases": (python_api, 20_000),
    "`seeds`, cases under 5 checkpoints": (seeds, 20_000),
    "`compare`, cases": (compare, 20_000),
    "`run`, beside stored runs": (with_history("run"), 100),
    "`gate`, beside stored runs": (with_history("gate"), 100),
    "`gate`, files in the project": (many_files, 10_000),
    "`gate`, MB of checkpoint": (large_checkpoint, 500),
    "`run`, outputs of 100 kB": (large_outputs, 300),
    "`status`, stored runs": (with_history("status"), 100),
    "`runs`, stored runs": (with_history("runs"), 100),
    "`store verify`, stored runs": (with_history("store", "verify"), 100),
}

if __name__ == "__main__":
    print("| Work | Size | At that size | At ten times it |\n|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for number, (name, (measure, size)) in enumerate(WORK.items()):
            if all(word in name for word in sys.argv[1:]):
                usual, large = (measure(Path(scratch, f"{number}-{count}"), count) for count in (size, 10 * size))
                print(f"| {name} | {size:,} | {usual} | {large} |", flush=True)
