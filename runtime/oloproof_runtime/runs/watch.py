"""A watch covers the files that a system may have read unseen, through native code or a child process."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from time import time_ns

from oloproof_files.digest_cache import DigestCache
from oloproof_files.named import paths_named_in
from oloproof_files.paths import digest_file
from oloproof_files.project_files import WEIGHTS, ProjectFiles
from oloproof_runtime.engine.store import Store
from oloproof_schema.leakage.record import LeakageCheck
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Footprint
from oloproof_schema.scoring.plan import ScoreStep

_WORTH_CACHING = 200


class Watch:
    def __init__(self, plan: RunPlan, root: Path, store: Store) -> None:
        checks = [stored.record for stored in store.records(LeakageCheck)]
        labelled = [step.labels for step in plan.steps if isinstance(step, ScoreStep | TransformStep) and step.labels]
        named = [item.path for item in plan.inputs if item.kind != "named"]
        if plan.baseline and plan.baseline.plan:
            named += set(plan.baseline.plan.digests).difference(paths_named_in(plan.system.config, root))
        training = [file.path for check in checks for file in check.files]
        self.files = ProjectFiles(root, plan.system.ignore, [*named, *labelled, *training])
        self._root = os.path.join(root, "")

    def changed_after(self, names: Iterable[str], moment: float) -> set[str]:
        """A time in the future is another machine's clock, and shows nothing."""
        changed, start, now = set(), moment * 1e9, time_ns()
        for name in names:
            with suppress(OSError):
                status = os.stat(self._root + name)
                if start < (os.lstat(self._root + name) if stat.S_ISDIR(status.st_mode) else status).st_ctime_ns <= now:
                    changed.add(name)
        return changed

    def digests(self, names: Iterable[str]) -> dict[str, str]:
        """Of those that can be read. A link to a folder counts by where it points."""
        cache, digests, root = DigestCache(self._root), {}, self._root

        def read(name: str) -> str:
            return digest_file(root + name)

        for name in names:
            try:
                status = os.stat(root + name)
                if stat.S_ISREG(status.st_mode):
                    digests[name] = cache.digest(name, status, read)
                else:
                    digests[name] = os.readlink(root + name)
            except OSError:
                continue
        if len(digests) >= _WORTH_CACHING:
            cache.save(most=2 * len(digests))
        return digests

    def changes(self, footprint: Footprint) -> list[str]:
        """A file that is absent has not changed, and a new one counts only where the system looked."""
        watched, is_ignored = footprint.watched, self.files.is_ignored
        digests = self.digests(name for name in watched if not is_ignored(name))
        names = [name for name, digest in digests.items() if digest != watched[name]]
        others: list[str] = []
        for folder, known in footprint.listed.items():
            present = set(self.files.in_folder(folder))
            names += present.difference(known)
            # With one checkpoint gone and another left, the system may now choose the other.
            kinds = tuple({os.path.splitext(name)[1] for name in present if name.endswith(WEIGHTS)})
            others += [name for name in known if name.endswith(kinds) and name not in present and not is_ignored(name)]
        named = self.variables() if footprint.variables else {}
        others += [f"${name}" for name, file in footprint.variables.items() if named.get(name, file) != file]
        return self.counting({*names, *footprint.sought}) + others

    def variables(self) -> dict[str, str]:
        """The environment variables that name a file, with its path from the project."""
        paths = {name: os.path.join(self._root, value) for name, value in os.environ.items()}
        return {name: os.path.relpath(path, self._root) for name, path in paths.items() if os.path.isfile(path)}

    def counting(self, names: Iterable[str]) -> list[str]:
        return [name for name in sorted(names) if os.path.exists(self._root + name) and not self.files.is_excused(name)]
