"""This module shows stored runs and their cases."""

from collections.abc import Mapping, Sequence
from typing import Any

from oloproof_reports import sentences
from oloproof_reports.render.plain_text import Style, columns, inert
from oloproof_schema.fields import as_text
from oloproof_schema.runs.plan import BASELINE
from oloproof_schema.scoring.plan import Metric


def runs_text(rows: Sequence[Mapping[str, Any]]) -> str:
    table = [
        [
            row["reference"] or _side_run(row["checkpoint"]) or f"{row['project']}, {row['spec']}",
            row["run_id"][:12],
            row["created_at"][:19].replace("T", " "),
            " ".join(filter(None, (row["system"], row["version"]))),
            f"{row['cases']:,}",
            row["release_action"],
        ]
        for row in rows
    ]
    return "\n".join(columns([["REF", "RUN", "TIME (UTC)", "SYSTEM", "CASES", "VERDICT"], *table], indent=""))


def case_text(case: Mapping[str, Any], metrics: Sequence[Metric], style: Style, in_full: bool) -> str:
    scores = {f"score:{metric.name}": metric for metric in metrics}
    rows, tracebacks = [], []
    for name, value in case.items():
        if name in scores:
            rows.append([scores[name].name, sentences.score(value, scores[name])])
        elif name.startswith(("error", "note:")) and isinstance(value, dict) and "traceback" in value:
            rows.append([name, inert(f"{value['type']}: {value['message']}", None if in_full else 300)])
            tracebacks += [f"    {inert(line)}" for line in value["traceback"].splitlines()]
        elif name != "id" and value is not None and (in_full or name.partition("@")[0] not in ("files", "image")):
            # Quotes show where "1" was given for 1.
            text = as_text([value])[1:-1]
            rows.append([name, inert(text, None if in_full else 300)])
    return "\n".join([style(f"Case {inert(case['id'])}", "bold"), *columns(rows), *tracebacks])


def _side_run(checkpoint: str | None) -> str | None:
    return checkpoint if checkpoint in (None, BASELINE) else f"seed {checkpoint}"
