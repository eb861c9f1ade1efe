"""The floor: read each case, call the model, score it, and keep one hashed file of results."""

import hashlib
import json
from pathlib import Path

from app import predict


def result(line):
    case = json.loads(line)
    output = predict(case["input"])
    return json.dumps([case["id"], output, output["label"] == case["expected"]["label"]])


with open("suite.jsonl") as suite:
    results = "\n".join(map(result, suite)).encode()
Path("results.txt").write_bytes(results)
print(hashlib.sha256(results).hexdigest())
