"""Runs workflows as GitHub would, as far as ours need: every job in a fresh clone, and every shell step for real.

GitHub's own actions are stood in for, and its API is a loopback server that the real `gh` talks to.
"""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

import pytest
from ruamel.yaml import YAML

from pull_requests.repositories import git

REPOSITORY = "owner/model"
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), f"{sys.prefix}/tools/bin", os.environ["PATH"]])
_TOKEN = re.compile(r"'(?:[^']|'')*'|&&|\|\||[!=]=|!|cancelled\(\)|[\w.]+")
_OPERATORS = {"&&": "and", "||": "or", "!": "not", "==": "==", "!=": "!=", "cancelled()": "False"}


def tool(name):
    path = shutil.which(name, path=SEARCH_PATH)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no {name}; `make test` installs it with micromamba")
    return path


def evaluate(expression, context):
    def python(token):
        return _OPERATORS.get(token) or (token if token[0] == "'" else repr(context.get(token, "")))

    return eval(" ".join(map(python, _TOKEN.findall(expression))))


def expand(text, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], context)), str(text))


def should_run(item, context, all_went_well):
    condition = item.get("if", "").removeprefix("${{").removesuffix("}}")
    return (all_went_well or "cancelled()" in condition) and (not condition or evaluate(condition, context))


@dataclass
class GitHub:
    origin: Path
    scratch: Path
    api_url: str = "http://127.0.0.1:1"
    settings: dict = field(default_factory=dict)
    """As in `secrets.NAME`."""
    site: Path | None = None

    def trigger(self, workflow, ref="main", **context):
        run = WorkflowRun(self, ref, {"github.ref_name": ref, "github.repository": REPOSITORY, **context})
        run.jobs_of(f".github/workflows/{workflow}")
        return run


@dataclass
class WorkflowRun:
    github: GitHub
    ref: str
    context: dict
    results: dict = field(default_factory=dict)
    artifacts: dict = field(default_factory=dict)
    summary: str = ""
    log: str = ""

    def jobs_of(self, path):
        workflow = YAML(typ="safe").load(git(self.github.origin, "show", f"{self.ref}:{path}"))
        for name, job in workflow["jobs"].items():
            if not should_run(job, self.context, self.results.get(job.get("needs"), "success") == "success"):
                self.results[name] = "skipped"
            elif "uses" in job:
                self.jobs_of(job["uses"].removeprefix("./"))
            else:
                self.run_job(name, job, workflow["defaults"]["run"].get("working-directory", "."))

    def run_job(self, name, job, directory):
        folder = Path(mkdtemp(dir=self.github.scratch))
        (folder / "temp").mkdir()
        (folder / "work").mkdir()
        (folder / "summary").touch()
        context = self.context | self.github.settings | {"runner.temp": f"{folder}/temp", "github.token": "token"}
        self.results[name] = "success" if self.run_steps(job["steps"], context, folder, directory) else "failure"
        self.summary += (folder / "summary").read_text()
        self.context |= {f"needs.{name}.outputs.{k}": expand(v, context) for k, v in job.get("outputs", {}).items()}

    def run_steps(self, steps, context, folder, directory):
        all_went_well = True
        for step in steps:
            if should_run(step, context, all_went_well):
                went_well = (
                    self.use(step, context, folder) if "uses" in step else self.shell(step, context, folder, directory)
                )
                context[f"steps.{step.get('id')}.outcome"] = "success" if went_well else "failure"
                all_went_well &= went_well
        return all_went_well

    def use(self, step, context, folder):
        given = {key: expand(value, context) for key, value in step.get("with", {}).items()}
        match step["uses"].partition("@")[0]:
            case "actions/checkout":
                depth = [] if given.get("fetch-depth") == "0" else ["--depth=1"]
                git(folder, "clone", *depth, "--branch", self.ref, f"file://{self.github.origin}", "work")
            case "actions/upload-artifact" | "actions/upload-pages-artifact":
                self.artifacts[given.get("name", "github-pages")] = given["path"]
            case "actions/download-artifact":
                shutil.copytree(self.artifacts[given["name"]], given["path"], ignore=shutil.ignore_patterns(".*"))
            case "actions/deploy-pages":
                self.github.site = Path(self.artifacts["github-pages"])
            case "actions/setup-python":
                pass
            case local:
                action = YAML(typ="safe").load(folder / "work" / local / "action.yml")
                inputs = {f"inputs.{k}": given.get(k, about["default"]) for k, about in action["inputs"].items()}
                return self.run_steps(action["runs"]["steps"], context | inputs, folder, ".")
        return True

    def shell(self, step, context, folder, directory):
        (folder / "output").write_text("")
        env = {
            **{name: value for name, value in os.environ.items() if name.startswith(("GIT_", "PYTHON"))},
            **{name: expand(value, context) for name, value in step.get("env", {}).items()},
            "PATH": SEARCH_PATH,
            "HOME": folder,
            "GH_NO_UPDATE_NOTIFIER": "1",
            "DO_NOT_TRACK": "1",
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_BASE_REF": "main",
            "GITHUB_OUTPUT": folder / "output",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_STEP_SUMMARY": folder / "summary",
            "GITHUB_WORKSPACE": folder / "work",
            "RUNNER_TEMP": folder / "temp",
        }
        # Oloproof is installed already, so what pip is asked for is only logged.
        script = 'python() { echo "python $*"; }\n' + step["run"]
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=folder / "work" / step.get("working-directory", directory),
            env=env,
            capture_output=True,
            text=True,
        )
        self.log += done.stdout + done.stderr
        for line in (folder / "output").read_text().splitlines():
            key, _, value = line.partition("=")
            context[f"steps.{step['id']}.outputs.{key}"] = value
        return done.returncode == 0
