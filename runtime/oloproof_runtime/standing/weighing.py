"""This module works out whether each project in a store may ship. An objection stands until evidence answers it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from oloproof_runtime.drift.history import DriftHistory, drift_histories
from oloproof_runtime.engine.journal import unfinished_runs
from oloproof_runtime.engine.store import Store
from oloproof_runtime.leakage.status import status_since
from oloproof_runtime.release.compared import are_alike, open_comparisons
from oloproof_runtime.release.current import Verdicts
from oloproof_runtime.runs.stored import load_run
from oloproof_schema.comparison.record import Comparison
from oloproof_schema.drift.record import DRIFT_HEADLINES, DriftCheck
from oloproof_schema.errors import Exit, InputError
from oloproof_schema.reasons import GRADES, Grade, exit_code_of, grade_of
from oloproof_schema.recipes.record import RECIPE_HEADLINES, Recipe
from oloproof_schema.record import Owner, Record, Stored
from oloproof_schema.release.verdict import LeakageStatus, Verdict
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.runs.record import Run, Unfinished
from oloproof_schema.standing.result import Finding, ProjectStanding, Source, Standing

_ANSWERS: dict[Grade, str] = {
    "refuted": "Do not ship",
    "review": "Review before shipping",
    "undecided": "Not enough evidence to ship",
    "warned": "Can ship, with warnings",
    "clear": "Ready to ship",
}


def standing_of(store: Store) -> Standing:
    verdicts, unfinished, headings = Verdicts(store), unfinished_runs(store, Owner()), store.headings(Run.folder)
    runs = {heading.id: verdicts.entry(load_run(store, heading.id)) for heading in headings}
    recipes = [_as_it_stands(stored, runs, verdicts) for stored in store.records(Recipe)]
    standing = Standing([], runs, store.records(Comparison), recipes, store.records(DriftCheck), verdicts.checks)
    if not (runs or standing.drift or standing.leakage or unfinished):
        hint = "make some with `oloproof run` or `oloproof drift check`, or name the store with --store"
        raise InputError("there is no evidence in the store", hint, store.place(store.path))
    for comparison in standing.comparisons:
        if entry := runs.get(comparison.record.candidate):
            entry.comparisons.append(comparison)
    owned = [*(e.run for e in runs.values()), *(s.record for s in (*recipes, *standing.leakage))]
    names = {each.project for each in owned} | {run.project for run in unfinished}
    watched = drift_histories(store, standing.drift, {h.project for h in headings if not h.spec} or names - {""})
    for name in sorted((names | {owner.project for owner in watched}) - {""}) or [""]:
        project = ProjectStanding(name, _histories(name, runs), [s for s in recipes if s.record.project == name])
        findings = [finding for spec in project.runs for finding in _of_spec(spec, project.runs[spec], unfinished)]
        findings += _of_recipes(project)
        if not project.runs and (name in names or not watched):
            findings += _without_runs(project, verdicts, unfinished)
        for owner, history in watched.items():
            if owner.project == name:
                project.drift[owner.spec] = history.checks
                findings += () if history.is_retired else _of_drift(owner.spec, history)
        project.findings = _worst_first(findings)
        project.answer = _ANSWERS[project.grade] if project.runs else project.findings[0].headline
        standing.projects.append(project)
    standing.findings = _worst_first(finding for project in standing.projects for finding in project.findings)
    standing.answer = _joint_answer(standing.projects)
    return standing


def _finding(
    check: Source, spec: str, stored: Stored[Record] | None, reasons: Sequence[str], headline: str = ""
) -> Finding:
    """Of evidence that no policy weighs, so that every reason blocks."""
    blocking = [reason for reason in reasons if exit_code_of([reason])]
    grade = grade_of(exit_code := exit_code_of(blocking), blocking)
    return Finding(check, spec, stored, exit_code, blocking, grade, headline or _ANSWERS[grade])


def _of_verdict(check: Source, spec: str, stored: Stored[Record], verdict: Verdict) -> Finding:
    """The first reason is one that gives the exit code, and a leak that blocks is the worst of its kind."""
    is_leak = "leakage_found" in verdict.voids

    def mildness(reason: str) -> tuple[bool, bool]:
        return exit_code_of([reason]) != verdict.exit_code, (reason == "leakage_found") != is_leak

    reasons = sorted(verdict.reasons, key=mildness)
    return Finding(check, spec, stored, verdict.exit_code, reasons, verdict.grade, _ANSWERS[verdict.grade])


def _worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (GRADES.index(f.grade), f.exit_code not in (Exit.FAIL, Exit.UNFINISHED)))


def _joint_answer(projects: list[ProjectStanding]) -> str:
    if len(projects) == 1:
        return projects[0].answer
    troubled = sum(project.grade != "clear" for project in projects)
    attention = f"{troubled} of {len(projects)} projects need{'s' * (troubled == 1)} attention"
    return attention if troubled else "Every project is in order"


def _histories(name: str, runs: dict[str, RunEntry]) -> dict[str, list[RunEntry]]:
    own = [entry for entry in runs.values() if entry.run.project == name and entry.run.checkpoint is None]
    specs = sorted({entry.run.spec for entry in own} - {""}) or [""] * bool(own)
    histories = {spec: [entry for entry in own if Owner(name, spec).owns(entry.run)] for spec in specs}
    for earlier, entry in chain.from_iterable(map(pairwise, histories.values())):
        entry.previous = earlier
    return histories


def _of_spec(spec: str, history: list[RunEntry], unfinished: list[Unfinished]) -> Iterator[Finding]:
    newest = history[-1]
    yield _of_verdict("gate", spec, newest.stored, newest.verdict)
    # Running the same system again answers no comparison of it.
    alike = [entry for entry in history if are_alike(entry.run, newest.run)]
    for stored in open_comparisons(
        [stored for entry in alike for stored in entry.comparisons], {e.stored.id for e in alike}
    ):
        if stored.record.verdict.exit_code or stored.record.candidate == newest.stored.id:
            yield _of_verdict("comparison", spec, stored, stored.record.verdict)
    interrupted = [run for run in unfinished if Owner(newest.run.project, spec).owns(run)]
    if interrupted and "run_not_finished" not in newest.verdict.reasons:
        yield _finding("run", spec, None, ["run_not_finished"])


def _as_it_stands(stored: Stored[Recipe], runs: dict[str, RunEntry], verdicts: Verdicts) -> Stored[Recipe]:
    """With the project of its runs, and the leakage checks recorded since."""
    recipe = stored.record
    members = [runs[each.run_id] for each in recipe.checkpoints if each.run_id in runs]
    owner = Owner.of(members[0].run) if members else Owner(recipe.project or recipe.recipe)
    checks, leakage = verdicts.checks_of(owner), recipe.leakage
    if any(check.record.created_at > recipe.created_at for check in checks):
        leakage = status_since(leakage, recipe.created_at, checks, recipe.suite)
    stored = Stored(stored.id, recipe.model_copy(update={"project": owner.project, "leakage": leakage}))
    for entry in members:
        entry.recipe = stored
    return stored


def _of_recipes(project: ProjectStanding) -> Iterator[Finding]:
    """Of the recipes tried before the newest run, only each spec's last speaks. A pass is of its own suite."""
    suites = {history[-1].run.fingerprints.suite for history in project.runs.values()}
    since = max((history[-1].run.created_at for history in project.runs.values()), default="")
    for index, stored in enumerate(project.recipes):
        recipe = stored.record
        later = [each.record for each in project.recipes[index + 1 :] if Owner.of(recipe).owns(each.record)]
        is_outdated = suites and recipe.suite not in suites and not recipe.exit_code
        if not is_outdated and not any(each.recipe == recipe.recipe or recipe.created_at < since for each in later):
            headline = RECIPE_HEADLINES[recipe.decision.state]
            yield _finding("recipe", recipe.spec, stored, recipe.decision.reasons, headline)


def _without_runs(project: ProjectStanding, verdicts: Verdicts, unfinished: list[Unfinished]) -> Iterator[Finding]:
    """No policy says that a leak only warns."""
    owner = Owner(project.name)
    for spec in {run.spec for run in unfinished if owner.owns(run)}:
        yield _finding("run", spec, None, ["run_not_finished"])
    if not project.recipes:
        yield _finding("run", "", None, ["no_run"])
    if checks := verdicts.checks_of(owner):
        suite = (project.recipes or checks)[-1].record.suite
        status = status_since(LeakageStatus(status="unchecked"), "", checks, suite)
        for stored in [check for check in checks if status.leaked and check.id in status.checks][-1:]:
            yield _finding("leakage", stored.record.spec, stored, ["leakage_found"], "Leakage found")


def _of_drift(spec: str, history: DriftHistory) -> Iterator[Finding]:
    for stored, outcomes in history.objections:
        yield _finding("drift", spec, stored, outcomes, DRIFT_HEADLINES[outcomes[0]])
    if not history.objections:
        last = history.checks[-1]
        headline = DRIFT_HEADLINES["stable"] if last.record.outcome == "stable" else "A new baseline is recorded"
        yield _finding("drift", spec, last, [], headline)
