"""This module is `oloproof init`, the command to start a project."""

import os
import re
import shlex
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from pathlib import Path

from oloproof.ci.adding import Target, add_workflows
from oloproof.ci.settings import VARIABLE_NAME
from oloproof.invocation import Invocation
from oloproof.own_model import draft_project
from oloproof.projects import DRIFT_NAME, projects_under
from oloproof.scaffold import example_files, example_names, first_command, write_project
from oloproof_compiler.project import Sources, compile_project
from oloproof_reports.render.plain_text import inert
from oloproof_schema.errors import Exit, InputError
from oloproof_schema.names import CONFIG_NAME

_SWITCHES = {
    "include_content": "let workflows push and publish the cases' inputs and outputs",
    "pages": "publish the site on GitHub Pages, where anyone may read it (default: only from a public repository)",
    "fail_on_weakening": "fail a pull request that weakens a gate",
}
_CI_CHOICES = (*_SWITCHES, "env")
_NEEDS = dict.fromkeys(("system", "model", "expected"), "dataset") | dict.fromkeys(("install_from", *_CI_CHOICES), "ci")


def _variable_name(text: str) -> str:
    if not re.fullmatch(VARIABLE_NAME, text):
        raise ArgumentTypeError("give the variable's name alone, in letters, digits and underscores")
    return text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="where (default: here)")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--example", metavar="NAME", help="an example to start from (default: starter), or `list`")
    start.add_argument(
        "--system", metavar="MODULE:FUNCTION", help="start from your own function, which is tried on a case"
    )
    start.add_argument("--model", type=Path, metavar="FILE", help="start from a saved model, which is loaded and tried")
    parser.add_argument("--dataset", type=Path, metavar="FILE", help="its test cases")
    parser.add_argument("--expected", metavar="COLUMN", help="the column of right answers, if its name does not tell")
    parser.add_argument("--ci", choices=["github"], help="add workflows for the repository's projects, or update them")
    parser.add_argument(
        "--install-from", metavar="URL", help="where workflows get Oloproof (default: where this copy came from)"
    )
    for name, purpose in _SWITCHES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", action=BooleanOptionalAction, help=purpose)
    parser.add_argument(
        "--env",
        action="append",
        type=_variable_name,
        metavar="NAME",
        help="pass on a secret or variable that no spec names",
    )


def main(call: Invocation) -> int:
    args = call.args
    if args.example == "list":
        call.console.text("\n".join(f"{name:<18}{purpose}" for name, purpose in example_names().items()))
        return Exit.ALLOWED
    for given, needed in _NEEDS.items():
        if getattr(args, given) is not None and not getattr(args, needed):
            raise InputError(f"--{given.replace('_', '-')} needs --{needed}")
    if args.dataset and not (args.system or args.model):
        raise InputError("--dataset needs --system or --model")
    folder: Path = args.folder
    # The source is settled first, so that a bad one leaves nothing half written.
    ci = Target.around(folder, args.install_from) if args.ci else None
    lines, command = list[str](), None
    if args.system or args.model:
        lines, command = _start_from_model(call)
    elif args.example or not (ci and _has_projects(folder, ci.top)):
        lines, command = _start_from_example(folder, args.example or "starter")
    if command and folder.resolve() != Path.cwd():
        command = f"cd {shlex.quote(str(folder))} && {command}"
    if ci:
        choices = {name: value for name in _CI_CHOICES if (value := getattr(args, name)) is not None}
        more, has_changed = add_workflows(ci, choices, call.console)
        lines += [""] * bool(lines) + more
        if has_changed and not command:
            command = (
                f"git add {shlex.quote(os.path.relpath(ci.top / '.github'))} && git commit -m 'Run Oloproof in CI'"
            )
    call.console.text("\n".join(map(inert, lines + ["", "Next, run:", f"  {command}"] * bool(command))))
    return Exit.ALLOWED


def _has_projects(folder: Path, top: Path) -> bool:
    """Only a folder that is named starts another project in a repository that has one."""
    if any((folder / name).exists() for name in (CONFIG_NAME, DRIFT_NAME)):
        return True
    return folder.is_dir() and bool(projects_under(top if folder == Path() else folder.resolve()))


def _start_from_example(folder: Path, name: str) -> tuple[list[str], str]:
    files = example_files(name)
    guide = write_project(folder, files)
    lines = [f"Started a project from the example `{name}`. {folder / (guide or '')} walks through it."]
    return lines, first_command(files["README.md"]) or "oloproof plan --dry-run"


def _start_from_model(call: Invocation) -> tuple[list[str], str]:
    args = call.args

    if (args.folder / CONFIG_NAME).exists():
        raise InputError(f"`{CONFIG_NAME}` would be overwritten", "edit its `system` and `dataset`, or delete it")
    draft = draft_project(args.folder, args.model or args.system, args.dataset, args.expected)
    write_project(args.folder, draft.files)
    call.console.diagnostics(compile_project(Sources(args.folder / CONFIG_NAME)).checked().diagnostics)
    return [
        f"Started a project around {args.model or args.system}.",
        *(f"  {choice}" for choice in draft.choices),
    ], "oloproof run"
