"""Every page of a site, in the view model."""

from collections.abc import Iterator, Sequence

from oloproof_reports.sentences import when
from oloproof_reports.view import comparison, drift, history, leakage, overview, seeds
from oloproof_reports.view.blocks import Banner, Block, Filter, Heading, Listing, Page, Table
from oloproof_reports.view.case_list import case_blocks
from oloproof_reports.view.catalogue import Catalogue, Project, RunEntry
from oloproof_reports.view.provenance import provenance_blocks, read_plan
from oloproof_reports.view.robustness import robustness_blocks
from oloproof_reports.view.run import run_subtitle, run_title, summary_blocks
from oloproof_reports.view.tables import EARLIER, NEWEST, Room, listings, with_listings
from oloproof_reports.view.words import clip, path_of, prose, short
from oloproof_schema.canonical import digest_bytes
from oloproof_schema.evidence.record import Evidence
from oloproof_schema.wording import counted

_EVERY_RECORD = Room(rows=10**9, pages=10**9, page_rows=200, page_bytes=250_000)


class SitePages:
    def __init__(self, evidence: Evidence, catalogue: Catalogue, content: bool) -> None:
        self.evidence, self.catalogue, self.content = evidence, catalogue, content
        projects = catalogue.projects
        self.name = clip(projects[0].name) if len(projects) == 1 else "Oloproof"
        self.signals = {project.name: overview.signals_of(project, catalogue) for project in projects}
        self.answers = [(project, overview.answer(project, self.signals[project.name])) for project in projects]
        self.own_runs = [entry for entry in catalogue.runs.values() if entry.run.checkpoint is None]
        present = {
            "Runs": self.own_runs,
            "Comparisons": catalogue.comparisons,
            "Seeds": catalogue.recipes,
            "Drift": catalogue.drift,
            "Leakage": catalogue.leakage,
        }
        self.sections = [("Overview", "index"), *((name, f"{name.lower()}/index") for name in present if present[name])]

    def folder_of(self, project: Project) -> str:
        """A project's name may be any text, so its folder is named by a digest."""
        return "" if len(self.answers) == 1 else f"projects/{short(digest_bytes(project.name.encode()))}/"

    def answer(self) -> Banner:
        """For the whole store."""
        if len(self.answers) == 1:
            return self.answers[0][1]
        if self.answers:
            return overview.joint_answer([(project.name, banner) for project, banner in self.answers])
        found = [leakage.leakage_banner(leakage.check_status(check)) for check in self.catalogue.leakage[-1:]]
        if found and found[0].tone == "bad":
            return found[0]
        lead = "The store holds no finished run or recipe."
        return Banner("unsure", "Not enough evidence to ship", lead, steps=[prose("Make one with `oloproof run`.")])

    def __iter__(self) -> Iterator[Page]:
        newest = {project.runs[-1].stored.id for project in self.catalogue.projects if project.runs}
        for run_id, entry in self.catalogue.runs.items():
            yield from self._run_pages(entry, run_id in newest)
        if self.own_runs:
            yield from _index("Runs", "run", history.run_table(self.own_runs))
        yield from self._comparison_pages()
        yield from self._recipe_pages()
        yield from self._drift_pages()
        yield from self._leakage_pages()
        yield from self._overviews()

    def _overviews(self) -> Iterator[Page]:
        for project, _ in self.answers:
            blocks = overview.project_blocks(project, self.signals[project.name])
            yield Page(
                f"{self.folder_of(project)}index", clip(project.name), overview.project_subtitle(project), blocks
            )
        if len(self.answers) > 1:
            named = [(project.name, f"{self.folder_of(project)}index", banner) for project, banner in self.answers]
            yield Page("index", "Projects", [], [self.answer(), overview.project_checks(named)])
        elif not self.answers:
            yield Page("index", "Overview", [], [self.answer()])

    def _run_pages(self, entry: RunEntry, newest: bool) -> Iterator[Page]:
        plan = read_plan(self.evidence, entry.run)
        cases, parts = case_blocks(self.evidence, entry, NEWEST if newest else EARLIER, self.content)
        contents = {
            ("Summary", "index"): summary_blocks(self.evidence, entry),
            ("Cases", "cases"): cases,
            ("Robustness", "robustness"): robustness_blocks(
                self.evidence, entry, plan, self.content, 12 if newest else 3
            ),
            ("Provenance", "provenance"): provenance_blocks(entry, plan, linked=True),
        }
        tabs = [(label, path_of(entry.stored, name)) for (label, name), blocks in contents.items() if blocks]
        for (_, name), blocks in contents.items():
            if blocks:
                page = Page(path_of(entry.stored, name), run_title(entry), run_subtitle(entry), blocks, tabs)
                yield from with_listings(page, parts if name == "cases" else [])

    def _comparison_pages(self) -> Iterator[Page]:
        records = self.catalogue.comparisons
        for stored in records:
            parts = comparison.moved_cases(self.evidence, stored, NEWEST if stored is records[-1] else EARLIER)
            subtitle = [comparison.comparison_sides(stored.record), when(stored.record.created_at)]
            blocks = [*comparison.comparison_blocks(stored), *_heading_of(parts)]
            yield from with_listings(Page(path_of(stored), f"Comparison {short(stored.id)}", subtitle, blocks), parts)
        if records:
            yield from _index("Comparisons", "comparison", history.comparison_table(records))

    def _recipe_pages(self) -> Iterator[Page]:
        records = self.catalogue.recipes
        newest = {stored.record.recipe: stored for stored in records}
        for stored in records:
            recipe = stored.record
            page = Page(
                path_of(stored), seeds.recipe_title(recipe), seeds.recipe_subtitle(recipe), seeds.recipe_blocks(stored)
            )
            room = NEWEST if stored is newest[recipe.recipe] else EARLIER
            yield from with_listings(page, seeds.case_grid(self.evidence, stored, room))
        if records:
            yield from _index("Seeds", "result", history.recipe_table(records))

    def _drift_pages(self) -> Iterator[Page]:
        watched = [project for project in self.catalogue.projects if project.drift]
        timelines: list[Block] = []
        for project in watched:
            for stored in project.drift:
                blocks = drift.check_blocks(self.evidence, stored, self.content, newest=stored is project.drift[-1])
                yield Page(
                    path_of(stored), f"Drift check {short(stored.id)}", drift.drift_subtitle(stored.record), blocks
                )
            timelines.append(Heading(clip(project.name) if len(watched) > 1 else "Probes"))
            timelines += drift.timeline_blocks(project.drift, max(drift.MOST_TIMELINES // len(watched), 1))
        if watched:
            lead = [drift.drift_banner(self.catalogue.drift[-1])] if len(watched) == 1 else []
            checks = drift.check_table(self.catalogue.drift)
            yield from _index("Drift", "check", checks, [*lead, *timelines, Heading("Checks")])

    def _leakage_pages(self) -> Iterator[Page]:
        records = self.catalogue.leakage
        for stored in records:
            parts = leakage.leaked_cases(stored, NEWEST if stored is records[-1] else EARLIER)
            subtitle = [counted(stored.record.cases, "case"), when(stored.record.created_at)]
            blocks = [*leakage.check_blocks(stored), *_heading_of(parts)]
            yield from with_listings(
                Page(path_of(stored), f"Leakage check {short(stored.id)}", subtitle, blocks), parts
            )
        if records:
            yield from _index("Leakage", "check", history.leakage_table(records))


def _heading_of(parts: Sequence[Listing]) -> list[Block]:
    return [Heading(part.table.title) for part in parts[:1]]


def _index(title: str, noun: str, table: Table, before: Sequence[Block] = ()) -> list[Page]:
    """The list of one kind of record."""
    path = f"{title.lower()}/index"
    results = Filter("Result", [(tag, tag.replace("-", " ")) for tag in sorted({row.tags for row in table.rows})])
    page = Page(path, title, [f"{counted(len(table.rows), noun)}, newest first"], list(before))
    return with_listings(page, listings(path, table, len(table.rows), _EVERY_RECORD, [results]))
