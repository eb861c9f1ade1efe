"""A project under git."""

import json
import subprocess

from support.project import Project


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Repo(Project):
    def git(self, *arguments):
        return git(self.root, *arguments)

    def commit(self):
        self.git("add", "--all", ":/")
        self.git("commit", "--allow-empty", "--message", "Change")
        return self

    def edit(self, name, path, value):
        """Sets a dotted path in a spec that was written as JSON. `...` deletes it."""
        document = target = json.loads((self.root / name).read_text())
        *parents, last = (int(key) if key.isdecimal() else key for key in path.split("."))
        for key in parents:
            target = target[key] if isinstance(target, list) else target.setdefault(key, {})
        if value is ...:
            del target[last]
        else:
            target[last] = value
        self.write(name, document)

    def diff(self, *arguments, base="main"):
        outcome = self.cli("plan", "--dry-run", "--base", base, "--json", *arguments)
        assert outcome.code == 0, outcome.err
        return outcome.json

    def changes(self, *arguments, **options):
        """By path, without those that only follow from others."""
        changes = self.diff(*arguments, **options)["changes"]
        return {c["path"]: c for c in changes if not {"outlook", "calls", "steps"} & set(c["path"].split("."))}

    def effects(self, *arguments, **options):
        return {path: change["effect"] for path, change in self.changes(*arguments, **options).items()}
