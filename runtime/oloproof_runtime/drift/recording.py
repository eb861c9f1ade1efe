"""This module turns answers into baseline entries, and changes the baseline file safely."""

import glob
import os
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from oloproof_files.baseline import read_baseline
from oloproof_files.paths import locked, sync_folder, write_whole
from oloproof_runtime.systems.chat_replies import Answer
from oloproof_schema import limits
from oloproof_schema.canonical import encode
from oloproof_schema.drift.baseline import Baseline, Capture, Entry
from oloproof_schema.drift.spec import Probe
from oloproof_schema.errors import Place, RunError


def entry_of(probe: Probe, samples: Sequence[Answer], earlier: Entry | None = None) -> Entry:
    """Answers are sorted, so that the order of their arrival makes no diff."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def source(sample: Answer) -> tuple[str, bytes]:
        return sample.model or "", encode(sample.sent)

    groups = [list(group) for _, group in groupby(sorted(samples, key=source), source)]
    captures = [
        Capture(
            captured_at=now,
            model=group[0].model,
            settings=group[0].sent,
            answers=sorted(sample.text for sample in group),
            logprobs=sorted((sample.logprobs for sample in group if sample.logprobs), key=encode),
        )
        for group in groups
    ]
    prompt = probe.turns if probe.messages or probe.system_prompt else probe.turns[0].content
    return Entry(prompt=prompt, captures=[*(earlier.captures if earlier else ()), *captures])


def load_baseline(path: Path) -> Baseline:
    return read_baseline(path, os.path.relpath(path)) or Baseline()


def update_baseline(path: Path, decide: Callable[[dict[str, Entry]], dict[str, Entry | None]]) -> list[str]:
    """Applies the changes that `decide` makes from the entries as they are now, and gives their probes' ids.

    Writers take turns, so none undoes another's work. Readers need no lock, because the file is replaced whole.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.parent):
        baseline = load_baseline(path)
        if changes := decide(baseline.entries()):
            if len(data := baseline.with_entries(changes).to_bytes()) > limits.RECORD_BYTES:
                message = f"the baseline would be over the limit of {limits.RECORD_BYTES // 10**6} MB"
                raise RunError(message, "use fewer samples, or set `max_tokens`", Place(os.path.relpath(path)))
            for left_by_a_crash in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 12}.tmp"):
                left_by_a_crash.unlink()
            write_whole(path, data)
            sync_folder(path.parent)
        return list(changes)
