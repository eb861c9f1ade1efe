"""A store's records, sorted into projects and tied to one another."""

from collections import defaultdict
from dataclasses import dataclass, field

from oloproof_reports.view.leakage import status_of
from oloproof_schema.evidence.comparison import Comparison
from oloproof_schema.evidence.drift import DriftCheck
from oloproof_schema.evidence.leakage import LeakageCheck, TrainingFile
from oloproof_schema.evidence.record import Evidence, Stored
from oloproof_schema.evidence.run import Gating, Run
from oloproof_schema.evidence.seeds import Recipe
from oloproof_schema.evidence.verdict import LeakageStatus, Verdict
from oloproof_schema.specs.drift import DriftSpec


@dataclass
class RunEntry:
    stored: Stored[Run]
    verdict: Verdict
    gating: Stored[Gating] | None = None
    previous: "RunEntry | None" = None
    later_leakage: LeakageStatus | None = None
    """What the checks recorded since the verdict found."""
    recipe: Stored[Recipe] | None = None
    comparisons: list[Stored[Comparison]] = field(default_factory=list)
    """Those in which it is the candidate."""

    @property
    def run(self) -> Run:
        return self.stored.record

    @property
    def decided_at(self) -> str:
        return (self.gating or self.stored).record.created_at

    @property
    def system(self) -> str:
        return " ".join(filter(None, (self.run.system.name[:100], (self.run.system.version or "")[:100])))


@dataclass
class Project:
    """Every list is oldest first."""

    name: str
    runs: list[RunEntry] = field(default_factory=list)
    """Without those that `seeds` made."""
    recipes: list[Stored[Recipe]] = field(default_factory=list)
    drift: list[Stored[DriftCheck]] = field(default_factory=list)


class Catalogue:
    def __init__(self, evidence: Evidence, interrupted_at: str = "") -> None:
        """`interrupted_at` is when the newest unfinished run began."""
        self.interrupted_at = interrupted_at
        self.comparisons = evidence.records(Comparison)
        self.recipes = evidence.records(Recipe)
        self.drift = evidence.records(DriftCheck)
        self.leakage = evidence.records(LeakageCheck)
        self.runs = {stored.id: RunEntry(stored, stored.record.verdict) for stored in evidence.records(Run)}
        for gating in evidence.records(Gating):
            if entry := self.runs.get(gating.record.run_id):
                entry.verdict, entry.gating = gating.record.verdict, gating
        for comparison in self.comparisons:
            if entry := self.runs.get(comparison.record.candidate):
                entry.comparisons.append(comparison)
        self._findings = defaultdict[str, list[tuple[Stored[LeakageCheck], TrainingFile]]](list)
        for check in self.leakage:
            self._findings[check.record.suite] += [(check, file) for file in check.record.files]
        for entry in self.runs.values():
            entry.later_leakage = self.leakage_since(entry.run.fingerprints.suite, entry.decided_at)
        self.projects = self._projects()

    def leakage_since(self, suite: str, moment: str) -> LeakageStatus | None:
        """A leak stands until its training file changes. Whether a second look overrules it is for `gate` to say."""
        later = [(check, file) for check, file in self._findings[suite] if check.record.created_at > moment]
        newest = {file.path: file.digest for _, file in later}
        current = [(check, file) for check, file in later if file.digest == newest[file.path]]
        return status_of(current) if current else None

    def _projects(self) -> list[Project]:
        projects: dict[str, Project] = {}

        def named(name: str) -> Project:
            return projects.setdefault(name, Project(name))

        for entry in self.runs.values():
            if entry.run.checkpoint is None:
                history = named(entry.run.project).runs
                entry.previous = history[-1] if history else None
                history.append(entry)
        for recipe in self.recipes:
            members = [self.runs[c.run_id] for c in recipe.record.checkpoints if c.run_id in self.runs]
            for entry in members:
                entry.recipe = recipe
            named(members[0].run.project if members else recipe.record.recipe).recipes.append(recipe)
        # A drift spec that names no project belongs to the one beside it.
        unnamed = DriftSpec.model_fields["project"].default
        beside = {unnamed: next(iter(projects))} if len(projects) == 1 else {}
        for check in self.drift:
            named(beside.get(check.record.project, check.record.project)).drift.append(check)
        return [projects[name] for name in sorted(projects)]
