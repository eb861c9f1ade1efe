import os
import shlex
from argparse import ArgumentParser
from pathlib import Path

from oloproof.ci.github import SETUP_ACTION, Variables, gaps, workflow_files
from oloproof.ci.install_source import InstallSource, installed_source, named_source
from oloproof.console import Console
from oloproof.git.repository import Repository
from oloproof.invocation import Invocation
from oloproof.own_model import draft_project
from oloproof.scaffold import example_files, example_names, first_command, write_new, write_project
from oloproof_compiler.project import Compilation, Sources, compile_project
from oloproof_reports.render.plain_text import inert
from oloproof_schema.errors import Diagnostic, Exit, InputError
from oloproof_schema.names import CONFIG_NAME

_NEEDS = {
    "system": "dataset",
    "model": "dataset",
    "expected": "dataset",
    "install_from": "ci",
    "include_content": "ci",
}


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
    parser.add_argument("--ci", choices=["github"], help="add workflows, to a new project or to the one that is here")
    parser.add_argument(
        "--install-from", metavar="URL", help="where workflows get Oloproof (default: where this copy came from)"
    )
    parser.add_argument(
        "--include-content", action="store_true", help="let workflows push and publish the cases' inputs and outputs"
    )


def main(call: Invocation) -> int:
    args = call.args
    if args.example == "list":
        call.console.text("\n".join(f"{name:<18}{purpose}" for name, purpose in example_names().items()))
        return Exit.ALLOWED
    for given, needed in _NEEDS.items():
        if getattr(args, given) and not getattr(args, needed):
            raise InputError(f"--{given.replace('_', '-')} needs --{needed}")
    if args.dataset and not (args.system or args.model):
        raise InputError("--dataset needs --system or --model")
    folder: Path = args.folder
    # The source is settled first, so that a bad one leaves nothing half written.
    ci = _install_source(folder, args.install_from) if args.ci else None
    has_specs = any((folder / name).exists() for name in (CONFIG_NAME, "drift.yaml"))
    lines, command = list[str](), None
    if args.system or args.model:
        lines, command = _start_from_model(call)
    elif args.example or not (ci and has_specs):
        lines, command = _start_from_example(folder, args.example or "starter")
    if command and folder.resolve() != Path.cwd():
        command = f"cd {shlex.quote(str(folder))} && {command}"
    if ci:
        more, commit = _add_workflows(folder, *ci, args.include_content, call.console)
        lines, command = [*lines, *[""] * bool(lines), *more], command or commit
    call.console.text("\n".join(map(inert, [*lines, "", "Next, run:", f"  {command}"])))
    return Exit.ALLOWED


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
    call.console.diagnostics(_compiled(args.folder).diagnostics)
    return [
        f"Started a project around {args.model or args.system}.",
        *(f"  {choice}" for choice in draft.choices),
    ], "oloproof run"


def _compiled(folder: Path) -> Compilation:

    return compile_project(Sources(folder / CONFIG_NAME)).checked()


def _install_source(folder: Path, named: str | None) -> tuple[Path, InstallSource]:
    """With the top of the repository, which is where GitHub looks for workflows."""

    folder = folder.resolve()
    repository = Repository.around(next(path for path in (folder, *folder.parents) if path.is_dir()))
    top = repository.top if repository else folder
    return top, named_source(named, top) if named else installed_source(top)


def _add_workflows(
    folder: Path, top: Path, source: InstallSource, with_content: bool, console: Console
) -> tuple[list[str], str]:

    project = _compiled(folder)
    files = workflow_files(project, top, source, with_content)
    write_new(top, files, "delete them to have them written afresh")
    console.diagnostics(list(gaps(project)))
    if source.caveat:
        message = f"GitHub's runners may not be able to install {source.requirement}: {source.caveat}"
        hint = f"set OLOPROOF_SOURCE in {SETUP_ACTION} to a URL that they can reach"
        console.diagnostics([Diagnostic(message, None, hint, "warning")])
    variables, github = Variables.of(*project.plans.values()), os.path.relpath(top / ".github")
    lines = [
        f"Wrote workflows to {github}. They install Oloproof from {source.requirement}",
        "In the repository's settings on GitHub:",
        "  Under Pages, set the source to GitHub Actions.",
    ]
    for kind, names in (("secrets", variables.secrets), ("variables", variables.settings)):
        if names:
            lines.append(f"  Under Secrets and variables, add the {kind} {', '.join(names)}.")
    return lines, f"git add {shlex.quote(github)} && git commit -m 'Run Oloproof in CI'"
