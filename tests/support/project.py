"""A project in a temporary folder, driven through the command line."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from unittest import mock

import zstandard

from oloproof.cli import run_cli

ECHO = "def predict(case):\n    return {'label': case['say']}\n"


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"bare {constant} in JSON")

        return json.loads(self.out, parse_constant=refuse)

    @property
    def decision(self):
        return self.json["decisions"][0]


def cases(right, wrong=0, **extra):
    """Cases on which ECHO is right, then cases on which it is wrong."""
    return [
        {"id": f"c{n}", "input": {"n": n, "say": "a" if n < right else "b"}, "expected": {"label": "a"}, **extra}
        for n in range(right + wrong)
    ]


@dataclass
class Project:
    root: Path

    def write(self, name, content):
        """Text is dedented, a list becomes JSON Lines, and a mapping becomes JSON, which is YAML too."""
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        elif isinstance(content, dict):
            content = json.dumps(content, indent=1)
        elif isinstance(content, str):
            content = dedent(content).lstrip("\n")
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def setup(self, suite=None, app=ECHO, system=None, rules=None, policy=None, **config):
        """A passing project, with any part replaced. `system` adds to a callable unless it names another kind."""
        system = system or {}
        if not system.keys() & {"http", "chat", "recorded"}:
            system = {"callable": "app:predict", **system}
        self.write("suite.jsonl", cases(50) if suite is None else suite)
        self.write("app.py", app)
        evaluators = [{"type": "exact_match", "criterion": "correct", "field": "label"}]
        defaults = {"project": "test", "dataset": "suite.jsonl", "system": system, "evaluators": evaluators}
        self.write("oloproof.yaml", defaults | config)
        rules = rules or [{"id": "accurate", "metric": "correct", "min": 0.8}]
        self.write("release.yaml", {"rules": rules, **(policy or {})})
        return self

    def cli(self, *arguments, env=None):
        """In this process, which is quick. An unexpected exception is a test failure, not exit 5."""
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
        with chdir(self.root), mock.patch.dict(os.environ, env or {}), redirect_stdout(out), redirect_stderr(err):
            try:
                code = run_cli([str(argument) for argument in arguments])
            except SystemExit as stop:
                code = stop.code
        outcome = Outcome(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
        assert "internal error" not in outcome.err, outcome.err
        return outcome

    def spawn(self, *arguments, env=None, **options):
        """As a process of its own, for signals and limits."""
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "oloproof", *map(str, arguments)],
            cwd=self.root,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def snapshot(self, folder="."):
        """Every file's bytes, by name."""
        files = (path for path in (self.root / folder).rglob("*") if path.is_file())
        return {str(path.relative_to(self.root)): path.read_bytes() for path in files}

    def contents(self, folder="."):
        """Every file's name and bytes, with the store's objects unpacked."""
        files = self.snapshot(folder).items()
        return b"".join(n.encode() + (zstandard.decompress(d) if "/objects/" in n else d) for n, d in files)
