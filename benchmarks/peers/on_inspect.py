"""The workload on Inspect AI, with the model called as a solver."""

import json

import inspect_ai
from app import predict
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import match
from inspect_ai.solver import solver


@solver
def loan_model():
    async def answer(state, generate):
        label = predict(json.loads(state.input_text))["label"]
        state.output = ModelOutput.from_content("loan", label)
        return state

    return answer


with open("suite.jsonl") as suite:
    rows = [json.loads(line) for line in suite]
samples = [Sample(json.dumps(row["input"]), target=row["expected"]["label"], id=row["id"]) for row in rows]
task = inspect_ai.Task(dataset=samples, solver=loan_model(), scorer=match())
(log,) = inspect_ai.eval(task, model="none", display="none", log_realtime=False)
raise SystemExit(log.status != "success")
