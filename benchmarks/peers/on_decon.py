"""Ai2's decon on a folder that contamination.py wrote, with its default settings. It writes found.json."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import decon

with TemporaryDirectory() as evals, TemporaryDirectory() as reports:
    with open("suite.jsonl") as suite, open(f"{evals}/suite.jsonl", "w") as references:
        for case in map(json.loads, suite):
            names = {"eval_key": "suite", "eval_instance_index": case["id"], "split": "test"}
            texts = {"question": case["input"]["question"], "answer": case["expected"]}
            print(json.dumps(names | texts | {"doc_id": case["id"] + 1}), file=references)
    decon.detect(decon.Config("corpus", evals, reports))
    rows = [json.loads(line) for path in Path(reports).rglob("*.jsonl") for line in path.read_text().splitlines()]
    Path("found.json").write_text(json.dumps(sorted({row["eval_instance_index"] for row in rows})))
