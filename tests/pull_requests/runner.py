"""Runs workflows as GitHub would, as far as ours need: every job in a fresh clone, and every shell step for real.

GitHub's own actions are stood in for, and its API is a loopback server that the real `gh` and `curl` talk to.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import pytest
from ruamel.yaml import YAML

from pull_requests.repositories import git

REPOSITORY = "owner/model"
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), f"{sys.prefix}/tools/bin", os.environ["PATH"]])
_TOKEN = re.compile(r"'(?:[^']|'')*'|&&|\|\||[!=]=|!|cancelled\(\)|always\(\)|[\w.]+")
_OPERATORS = {"&&": "and", "||": "or", "!": "not", "==": "==", "!=": "!=", "cancelled()": "False", "always()": "True"}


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
    return (all_went_well or "()" in condition) and (not condition or evaluate(condition, context))


@dataclass
class GitHub:
    origin: Path
    scratch: Path
    api_url: str = ""
    settings: dict = field(default_factory=dict)
    """As in `secrets.NAME`."""
    is_private: bool = False
    comments: list = field(default_factory=list)
    issues: list = field(default_factory=list)
    site: Path | None = None
    deployments: list = field(default_factory=list)
    deployment_status: str = "succeed"
    uploads: list = field(default_factory=list)

    def trigger(self, workflow, ref="main", **context):
        run = WorkflowRun(self, ref, {"github.ref_name": ref, "github.repository": REPOSITORY, **context})
        run.jobs_of(f".github/workflows/{workflow}")
        return run

    def answer(self, request):
        path, _, query = request.path.removeprefix(f"/repos/{REPOSITORY}").partition("?")
        reply = partial(request.reply, headers={"Content-Type": "application/json"})
        match request.command, path.split("/")[1:]:
            case "GET", []:
                reply({"private": self.is_private})
            case "GET", ["token"] if request.headers["Authorization"] == "Bearer for-the-token":
                reply({"value": "an-identity"})
            case "POST", ["pages", "deployments"]:
                reply(*self.deploy(**request.body))
            case "GET", ["pages", "deployments", version] if version in self.deployments:
                reply({"status": self.deployment_status})
            case "GET", ["issues", "7", "comments"]:
                # One to a page.
                page = int(query.partition("&page=")[2] or 0)
                link = f'<{self.api_url}{path}?per_page=1&page={page + 1}>; rel="next"'
                more = {"Link": link} if page + 1 < len(self.comments) else {}
                reply(self.comments[page : page + 1], headers={"Content-Type": "application/json", **more})
            case "POST", ["issues", "7", "comments"]:
                self.comments.append(
                    {"id": len(self.comments), "user": {"login": "github-actions[bot]"}, **request.body}
                )
                reply({})
            case "PATCH", ["issues", "comments", number]:
                self.comments[int(number)].update(request.body)
                reply({})
            case "GET", ["issues"]:
                reply([each for each in self.issues if each["state"] == "open"])
            case "POST", ["issues"]:
                opened = {"number": len(self.issues), "state": "open", "user": {"login": "github-actions[bot]"}}
                self.issues.append(opened | request.body)
                reply({})
            case "PATCH", ["issues", number]:
                self.issues[int(number)].update(request.body)
                reply({})
            case _:
                reply({"message": "Not Found"}, 404)

    def deploy(self, artifact_id, pages_build_version, oidc_token):
        """As its users report Pages to be: the version must be a pushed commit, and a repeat is dropped in silence."""
        if oidc_token != "an-identity" or pages_build_version not in git(self.origin, "rev-list", "--all").split():
            return {"message": "Not Found"}, 404
        if pages_build_version not in self.deployments:
            self.site = self.uploads[artifact_id]
        self.deployments.append(pages_build_version)
        return {"id": pages_build_version, "page_url": "https://pages.invalid/"}, 200


@dataclass
class WorkflowRun:
    github: GitHub
    ref: str
    context: dict
    results: dict = field(default_factory=dict)
    """Of the jobs that ran."""
    artifacts: dict = field(default_factory=dict)
    summary: str = ""
    log: str = ""

    def jobs_of(self, path):
        workflow = YAML(typ="safe").load(git(self.github.origin, "show", f"{self.ref}:{path}"))
        for name, job in workflow["jobs"].items():
            needs = [job["needs"]] if isinstance(job.get("needs"), str) else job.get("needs", [])
            result = "skipped"
            if should_run(job, self.context, all(self.context[f"needs.{n}.result"] == "success" for n in needs)):
                if "uses" in job:
                    self.jobs_of(job["uses"].removeprefix("./"))
                    continue
                went_well = [self.run_job(name, job, entry) for entry in self.matrix_of(job)]
                result = "success" if all(went_well) else "failure"
            self.context[f"needs.{name}.result"] = result

    def matrix_of(self, job):
        if "strategy" not in job:
            return [{}]
        assert job["strategy"]["fail-fast"] is False
        entries = json.loads(self.context[re.search(r"fromJSON\((.*)\)", job["strategy"]["matrix"]["include"])[1]])
        assert entries, "GitHub refuses an empty matrix"
        return [{f"matrix.{key}": value for key, value in entry.items()} for entry in entries]

    def run_job(self, name, job, matrix):
        folder = Path(mkdtemp(dir=self.github.scratch))
        (folder / "temp").mkdir()
        (folder / "work").mkdir()
        (folder / "summary").touch()
        context = self.context | self.github.settings | matrix
        context |= {"runner.temp": f"{folder}/temp", "github.token": "token"}
        directory = expand(job.get("defaults", {}).get("run", {}).get("working-directory", "."), context)
        went_well = self.run_steps(job["steps"], context, folder, directory)
        self.results[expand(job.get("name", name), context)] = "success" if went_well else "failure"
        self.summary += (folder / "summary").read_text()
        outputs = {f"needs.{name}.outputs.{k}": expand(v, context) for k, v in job.get("outputs", {}).items()}
        self.context |= {key: value for key, value in outputs.items() if value}
        return went_well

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
            case "actions/upload-artifact":
                if os.path.exists(given["path"]):
                    self.artifacts[given["name"]] = Path(given["path"])
            case "actions/upload-pages-artifact":
                context[f"steps.{step['id']}.outputs.artifact_id"] = len(self.github.uploads)
                self.github.uploads.append(Path(given["path"]))
            case "actions/download-artifact":
                assert given["merge-multiple"] == "True"
                for path in (path for name, path in self.artifacts.items() if fnmatch(name, given["pattern"])):
                    os.makedirs(given["path"], exist_ok=True)
                    if path.is_file():
                        shutil.copy(path, given["path"])
                    else:
                        shutil.copytree(path, given["path"], ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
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
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.github.api_url}/token?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "for-the-token",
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
        script = 'python() { echo "python $* in ${PWD#"$GITHUB_WORKSPACE"}/"; }\n' + step["run"]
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
