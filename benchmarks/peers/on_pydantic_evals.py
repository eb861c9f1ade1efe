"""The workload on pydantic-evals, which stores nothing."""

import json

from app import predict
from pydantic_evals import Dataset
from pydantic_evals.dataset import Case
from pydantic_evals.evaluators import EqualsExpected


async def model(inputs):
    # Async, so that it is spared a thread for each call.
    return predict(inputs)


with open("suite.jsonl") as suite:
    rows = [json.loads(line) for line in suite]
dataset = Dataset(
    name="timing",
    cases=[Case(name=row["id"], inputs=row["input"], expected_output=row["expected"]) for row in rows],
    evaluators=[EqualsExpected()],
)
print(dataset.evaluate_sync(model, progress=False).averages().assertions)
