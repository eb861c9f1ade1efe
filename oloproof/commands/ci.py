"""This module is `oloproof ci`, the command to do a job of the workflows that `init --ci` writes."""

import json
import os
from argparse import ArgumentParser
from pathlib import Path

from oloproof.ci.dependencies import dependency_file
from oloproof.ci.gate import gate_project
from oloproof.ci.reach import path_digest
from oloproof.ci.selection import Choice, Selection, for_pull_request
from oloproof.git.repository import Repository
from oloproof.invocation import Invocation
from oloproof.projects import DRIFT_NAME, find_projects, refuse_namesakes
from oloproof_reports.projects import Part, joined_markdown, removal
from oloproof_reports.render.plain_text import columns
from oloproof_runtime.engine.store import Store
from oloproof_schema.errors import Exit, InputError
from oloproof_schema.names import STORE_NAME
from oloproof_schema.reasons import worst_exit


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    select = actions.add_parser("select", help="list the repository's projects, and which of them must run")
    which = select.add_mutually_exclusive_group()
    which.add_argument("--base", metavar="GIT_REF", help="leave out those that this branch does not touch")
    which.add_argument("--drift", action="store_true", help=f"leave out those with no {DRIFT_NAME}")
    select.add_argument("--store", type=Path, default=Path(STORE_NAME), metavar="DIR", help="the earlier evidence")
    actions.add_parser("gate", help="run all that gates the project in this folder, and note the commit")
    comment = actions.add_parser("comment", help="join the projects' plans into one comment")
    comment.add_argument("selection", metavar="JSON", help="the output `selection` of `ci select`")
    comment.add_argument("plans", type=Path, metavar="DIR", help="holds KEY.md for each project that runs")
    comment.add_argument("--fail-on-weakening", action="store_true", help="exit 4 if a project is removed")


def main(call: Invocation) -> int:
    if call.args.action == "comment":
        return _comment(call)
    if not (repository := Repository.around(Path.cwd())):
        raise InputError("this needs git, and a project that is in a git repository", "run `git init`, and commit")
    return gate_project(repository) if call.args.action == "gate" else _select(call, repository)


def _key(folder: str) -> str:
    """Stands for a folder in the name of a file or an artifact."""
    return path_digest(folder)[:12]


def _select(call: Invocation, repository: Repository) -> int:
    args, top = call.args, repository.top
    refuse_namesakes(top, folders := find_projects(top))
    if args.base is not None:
        selection = for_pull_request(repository, folders, args.base, Store(args.store))
    else:
        wanted = [folder for folder in folders if not args.drift or (top / folder / DRIFT_NAME).exists()]
        selection = Selection(choices=[Choice(folder=folder, runs=True, reason="") for folder in wanted])
    rows = [["runs" if choice.runs else "stays", choice.folder, choice.reason] for choice in selection.choices]
    rows += [["gone", folder, removal(folder, False).note] for folder in selection.removed]
    call.console.text("\n".join(columns(rows)) or f"Nothing was checked, because no project has a {DRIFT_NAME}.")
    if outputs := os.environ.get("GITHUB_OUTPUT"):
        matrix = [
            {"folder": each, "key": _key(each), "dependencies": dependency_file(top, each)} for each in selection.chosen
        ]
        with open(outputs, "a", encoding="utf-8") as file:
            file.write(f"projects={json.dumps(matrix)}\nselection={json.dumps(selection.plain())}\n")
    return Exit.ALLOWED


def _comment(call: Invocation) -> int:
    try:
        selection = Selection.model_validate_json(call.args.selection)
    except ValueError:
        raise InputError("the projects were not selected", "see the log of the job that runs `ci select`") from None
    parts = [_part(choice, call.args.plans / f"{_key(choice.folder)}.md") for choice in selection.choices]
    parts += [removal(folder, call.args.fail_on_weakening) for folder in selection.removed]
    call.console.text(joined_markdown(parts))
    return worst_exit(part.exit_code for part in parts)


def _part(choice: Choice, plan: Path) -> Part:
    if not choice.runs:
        return Part(choice.folder, note=choice.reason)
    if markdown := plan.read_text("utf-8") if plan.is_file() else "":
        return Part(choice.folder, markdown=markdown, note=f"It runs: {choice.reason}")
    return Part(
        choice.folder, Exit.UNFINISHED, note="Oloproof could not plan this commit. The log of its diff job says why."
    )
