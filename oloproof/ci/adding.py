"""This module gives a repository its workflows, or updates them, and says what is left for the user to do."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oloproof.ci.first_release import first_release_settings
from oloproof.ci.github import Variables, gaps, main_branch, workflow_files
from oloproof.ci.install_source import InstallSource, installed_source, named_source, remembered_source
from oloproof.ci.settings import Settings, read_settings
from oloproof.ci.updating import REDO_EDITS, update_files
from oloproof.console import Console
from oloproof.git.repository import Repository
from oloproof.projects import SKIP_NAME, find_projects, refuse_namesakes
from oloproof_compiler.project import Compilation, Sources, compile_project
from oloproof_schema.errors import Diagnostic, InputError, counted, listed
from oloproof_schema.names import CONFIG_NAME

_PAGES = {
    None: "If it is public, under Pages, set the source to GitHub Actions. If it is private, the site is attached to "
    "each workflow run; --pages publishes it.",
    True: "Under Pages, set the source to GitHub Actions. Anyone may read the site, even of most private repositories.",
    False: "Nothing is needed for the site, which is attached to each workflow run.",
}


@dataclass(frozen=True)
class Target:
    top: Path
    """Of the repository, which is where GitHub looks for workflows."""
    source: InstallSource
    settings: Settings | None
    is_named: bool

    @classmethod
    def around(cls, folder: Path, install_from: str | None) -> "Target":
        folder = folder.resolve()
        repository = Repository.around(next(path for path in (folder, *folder.parents) if path.is_dir()))
        settings = read_settings(top := repository.top if repository else folder)
        if install_from:
            return cls(top, named_source(install_from, top), settings, True)
        if settings and settings.install_from:
            return cls(top, remembered_source(settings.install_from, top), settings, True)
        return cls(top, installed_source(top), settings, False)


def add_workflows(target: Target, choices: dict[str, Any], console: Console) -> tuple[list[str], bool]:
    """`choices` has the settings that flags gave. Gives the lines to print, and whether any file changed."""
    top, source = target.top, target.source
    folders = find_projects(top)
    refuse_namesakes(top, folders)
    projects = _compiled(top, folders)
    variables = Variables.of([plan for project in projects for plan in project.plans.values()])
    before = target.settings or first_release_settings(top, variables.names)
    worked_out = {
        "branch": main_branch(top, before.branch),
        "install_from": source.requirement if target.is_named else None,
        "env": sorted({*before.env, *choices.get("env", ())}),
    }
    settings = before.model_copy(update=choices | worked_out)
    # A choice such as --no-pages must not seem to hold while an edited file goes on as before.
    has_new_choice = any(getattr(settings, name) != getattr(before, name) for name in (*choices, "install_from"))
    update = update_files(top, workflow_files(projects, top, source, settings), settings, has_new_choice)
    warnings = [gap for project in projects for gap in gaps(project)]
    if source.caveat:
        message = f"GitHub's runners may not be able to install {source.requirement}: {source.caveat}"
        warnings.append(
            Diagnostic(message, None, "run this again with --install-from and a URL that they can reach", "warning")
        )
    for name in update.behind:
        warnings.append(
            Diagnostic(
                f"`{name}` is out of date, and is left as it is since it was edited", None, REDO_EDITS, "warning"
            )
        )
    console.diagnostics(warnings)
    github = os.path.relpath(top / ".github")
    done = f"{'Updated' if before.written else 'Wrote'} {counted(len(update.changed), 'file')} in {github}."
    lines = [
        done if update.changed else f"Changed nothing in {github}.",
        f"The workflows gate {listed(folders)}, and install Oloproof from {source.requirement}",
        "In the repository's settings on GitHub:",
        f"  {_PAGES[settings.pages]}",
    ]
    for kind, names in (
        ("secrets", variables.secrets),
        ("variables", variables.settings),
        ("secrets or variables", settings.env),
    ):
        lines += [f"  Under Secrets and variables, add the {kind} {', '.join(names)}."] * bool(names)
    return lines, bool(update.changed)


def _compiled(top: Path, folders: list[str]) -> list[Compilation]:
    """One that does not compile hides its secrets, and workflows written without them would lose them."""
    projects = [compile_project(Sources(Path(os.path.relpath(top / folder / CONFIG_NAME)))) for folder in folders]
    errors = {
        folder: found
        for folder, project in zip(folders, projects, strict=True)
        if (found := [problem for problem in project.diagnostics if problem.severity == "error"])
    }
    if errors:
        hint = f"to leave a project out, put an empty file {SKIP_NAME} in its folder"
        last = Diagnostic(f"no workflow was written, as {listed(errors)} must be valid first", None, hint)
        raise InputError([*(error for found in errors.values() for error in found), last])
    return projects
