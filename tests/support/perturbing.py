"""Projects with one transform and one relation, and the labels that vouch for it."""

import csv
import io

import numpy as np
from PIL import Image

from oloproof_runtime.runs.stored import find_record
from oloproof_schema.record import Owner

TEXT_APP = "def predict(case):\n    return {'label': 'odd' if case['n'] % 2 else 'even'}\n"
POLITE = {"kind": "template", "template": "Please: {text}"}


def text_cases(count):
    return [{"id": f"c{n}", "input": {"n": n, "text": f"ticket number {n}"}} for n in range(count)]


def relate(project, suite, perturb, field, app=TEXT_APP, transform=None, relation=None, ceiling=0.2, **config):
    """The transform is `t`, and the metric `flips_under_t` unless `relation` or `transform` changes that."""
    evaluator = {"type": "metamorphic_relation", "relation": "same_label", "transform": "t", "passes_when": "flipped"}
    config.setdefault("rules", [{"id": "steady", "metric": "flips_under_t", "max": ceiling}])
    return project.setup(
        suite=suite,
        app=app,
        metamorphic={"transforms": [{"name": "t", "field": field, "perturb": perturb, **(transform or {})}]},
        evaluators=[evaluator | (relation or {})],
        **config,
    )


def column(project, name):
    """One column of the latest run, by case id."""
    from oloproof_runtime.engine.store import Store

    store = Store(project.root / ".oloproof")
    table = find_record(store, "latest", Owner()).record.table
    return dict(zip(store.column(table, "id"), store.column(table, name), strict=True))


def exported(project, *options):
    (project.root / "sheet.csv").unlink(missing_ok=True)
    outcome = project.cli("labels", "export", "--out", "sheet.csv", *options)
    assert outcome.code == 0, outcome.err
    with (project.root / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_sheet(project, rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return project.write("sheet.csv", text.getvalue().encode(encoding))


def label(project, answer=lambda row: "yes", *options, by="a test script"):
    rows = [row | {"label": answer(row)} for row in exported(project, *options)]
    outcome = project.cli("labels", "import", save_sheet(project, rows), "--by", by, "--json")
    assert outcome.code == 0, outcome.err
    return outcome.json


def noise_image(seed, side=32, channels=3):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (side, side, channels), np.uint8))
