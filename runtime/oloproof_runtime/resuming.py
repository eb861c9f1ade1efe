"""Keeps a run's answers as they come, and gives those of an interrupted run back to `--resume`."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from oloproof_runtime.calls.messages import FileStamps, Reply, merge_stamps
from oloproof_runtime.identity import is_untouched, settings_digest
from oloproof_runtime.store.journal import Entry, Files, Journal, Outputs, Start, interrupted_runs, read_journal
from oloproof_runtime.store.store import Store
from oloproof_schema.errors import InputError, listed
from oloproof_schema.evidence.run import Run
from oloproof_schema.plans.run import RunPlan


class Resumption:
    def __init__(self, plan: RunPlan, store: Store, checkpoint: str | None) -> None:
        self.files: defaultdict[str, FileStamps] = defaultdict(dict)
        """By step id, across every attempt."""
        self._store = store
        self._start = Start("", plan.fingerprints.plain(), settings_digest(plan), checkpoint)
        self._earlier: list[Entry] = []
        self._outputs: defaultdict[str, list[Outputs]] = defaultdict(list)
        self._noted: dict[str, int] = {}
        self._journal: Journal | None = None

    def pick_up(self, root: Path, notice: Callable[[str], None]) -> None:
        interrupted = [run for run in interrupted_runs(self._store) if run.start.checkpoint is None]
        if not interrupted:
            notice("There is no interrupted run, so this one starts afresh.")
            return
        alike = [run for run in interrupted if run.start.fingerprints == self._start.fingerprints]
        # An attempt that was killed while copying the one before holds less than that one.
        chosen = max(alike, key=lambda run: run.path.stat().st_size, default=interrupted[-1])
        changed = [
            part for part, digest in chosen.start.fingerprints.items() if self._start.fingerprints[part] != digest
        ]
        self._earlier = read_journal(chosen.path)[1:]
        for entry in self._earlier:
            if isinstance(entry, Outputs):
                self._outputs[entry.key].append(entry)
            elif isinstance(entry, Files):
                merge_stamps(self.files[entry.step], entry.stamps)
        stamps = {name: stamp for files in self.files.values() for name, stamp in files.items() if stamp}
        changed += [name for name, stamp in stamps.items() if not is_untouched(root / name, stamp)]
        if chosen.start.settings != self._start.settings:
            changed.append("environment")
        if changed:
            raise InputError(f"cannot resume: {listed(changed)} changed since the interruption", "run without --resume")

    def begin(self) -> Journal:
        self._start.created_at = self._store.next_time(Run.folder)
        self._journal = Journal(self._store, self._start, self._earlier)
        self._earlier = []
        return self._journal

    def answered(self, key: str) -> dict[int, bytes]:
        entries = self._outputs.pop(key, ())
        return {row: line for entry in entries for row, line in zip(entry.rows, entry.lines, strict=True)}

    def keep(self, step: str, key: str, reply: Reply, files: FileStamps) -> None:
        """Failed calls are not kept, so a resumed run tries them again."""
        assert self._journal
        if len(files) != self._noted.get(step):
            self._noted[step] = len(files)
            self._journal.append(Files(step, {n: s for n, s in files.items() if self.files[step].get(n, ()) != s}))
            merge_stamps(self.files[step], files)
        rows, lines = reply.rows, reply.outputs
        if reply.errors:
            lines = [line for row, line in zip(rows, lines, strict=True) if row not in reply.errors]
            rows = [row for row in rows if row not in reply.errors]
        self._journal.append(Outputs(key, rows, lines))

    def finish(self) -> None:
        assert self._journal
        self._journal.finish()
