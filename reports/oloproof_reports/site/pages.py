"""This module gives every page of a site, and its files. The same store gives the same bytes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from oloproof_reports.comparison.page import comparison_pages, comparison_table
from oloproof_reports.drift import page as drift
from oloproof_reports.drift.timeline import MOST_TIMELINES, timeline_blocks
from oloproof_reports.leakage.page import check_pages, leakage_table
from oloproof_reports.metamorphic.page import robustness_blocks
from oloproof_reports.recipes.page import recipe_pages, recipe_table
from oloproof_reports.render.html import HtmlWriter, asset, html_file
from oloproof_reports.render.markdown import MarkdownWriter, markdown_file
from oloproof_reports.runs import history
from oloproof_reports.runs.case_list import case_list
from oloproof_reports.runs.page import run_blocks, run_subtitle, run_title
from oloproof_reports.runs.provenance import provenance_blocks, run_document
from oloproof_reports.standing.page import (
    drift_banner_of,
    project_blocks,
    project_folder,
    project_subtitle,
    standing_summary,
)
from oloproof_reports.view.blocks import Badge, Block, Filter, Heading, Page, Table
from oloproof_reports.view.pieces import clip
from oloproof_reports.view.records import GRADE_TONES, path_of
from oloproof_reports.view.selections import Selections
from oloproof_reports.view.tables import EARLIER, NEWEST, Room, listings, with_listings
from oloproof_schema.canonical import encode, pretty
from oloproof_schema.comparison.record import SinceBefore
from oloproof_schema.errors import counted
from oloproof_schema.record import Evidence, Record, Stored
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.runs.plan import read_plan
from oloproof_schema.standing.result import Answered, Standing

_EVERY_RECORD = Room(rows=10**9, pages=10**9, page_rows=200, page_bytes=250_000)


class SitePages:
    def __init__(
        self, evidence: Evidence, standing: Standing, since: Callable[[RunEntry], SinceBefore | None], content: bool
    ) -> None:
        self.evidence, self.standing, self.since, self.content = evidence, standing, since, content
        self.name = (clip(standing.projects[0].name) if len(standing.projects) == 1 else "") or "Oloproof"
        self.own_runs = [entry for entry in standing.runs.values() if entry.run.checkpoint is None]
        present = {
            "Runs": self.own_runs,
            "Comparisons": standing.comparisons,
            "Seeds": standing.recipes,
            "Drift": standing.drift,
            "Leakage": standing.leakage,
        }
        self.sections = [("Overview", "index"), *((name, f"{name.lower()}/index") for name in present if present[name])]
        self._lists: dict[str, Selections] = {}
        """Of the records whose cases a later page counts, by id."""

    def __iter__(self) -> Iterator[Page]:
        evidence, standing = self.evidence, self.standing
        newest = {runs[-1].stored.id for project in standing.projects for runs in project.runs.values()}
        newest |= {records[-1].id for records in (standing.comparisons, standing.leakage) if records}
        newest |= set({stored.record.recipe: stored.id for stored in standing.recipes}.values())

        def room(stored: Stored[Record]) -> Room:
            return NEWEST if stored.id in newest else EARLIER

        for compared in standing.comparisons:
            pages = comparison_pages(evidence, compared, room(compared))
            self._lists[compared.id] = Selections(block for page in pages for block in page.blocks)
            yield from pages
        for run_id, entry in standing.runs.items():
            yield from self._run_pages(entry, run_id in newest)
        if self.own_runs:
            yield from _index("Runs", "run", history.run_table(self.own_runs))
        yield from _index("Comparisons", "comparison", comparison_table(standing.comparisons))
        for recipe in standing.recipes:
            yield from recipe_pages(evidence, recipe, room(recipe))
        yield from _index("Seeds", "result", recipe_table(standing.recipes))
        yield from self._drift_pages()
        for check in standing.leakage:
            yield from check_pages(check, room(check))
        yield from _index("Leakage", "check", leakage_table(standing.leakage))
        yield from self._overviews()

    def _overviews(self) -> Iterator[Page]:
        for project in self.standing.projects:
            path = f"{project_folder(project, self.standing)}index"
            yield Page(
                path, clip(project.name) or "Overview", project_subtitle(project), project_blocks(project, self._lists)
            )
        if len(self.standing.projects) > 1:
            summary = standing_summary(self.standing)
            yield Page("index", summary.title, [], [summary.banner, *summary.blocks])

    def _run_pages(self, entry: RunEntry, newest: bool) -> Iterator[Page]:
        plan = read_plan(self.evidence, entry.run.plan)
        since = self.since(entry)
        cases = case_list(
            self.evidence, entry, since, self.standing.leakage, NEWEST if newest else EARLIER, self.content
        )
        if newest:
            self._lists[entry.stored.id] = cases.selections
        contents = {
            ("Summary", "index"): run_blocks(self.evidence, entry, since, cases, self._lists),
            ("Cases", "cases"): cases.lead,
            ("Robustness", "robustness"): robustness_blocks(
                self.evidence, entry, plan, self.content, 12 if newest else 3, cases.selections
            ),
            ("Provenance", "provenance"): provenance_blocks(entry, plan, self.evidence, self.content, linked=True),
        }
        tabs = [(label, path_of(entry.stored, name)) for (label, name), blocks in contents.items() if blocks]
        for (_, name), blocks in contents.items():
            if blocks:
                page = Page(path_of(entry.stored, name), run_title(entry), run_subtitle(entry), blocks, tabs)
                yield from with_listings(page, cases.parts if name == "cases" else [])

    def _drift_pages(self) -> Iterator[Page]:
        watched = [(p.name, spec, checks) for p in self.standing.projects for spec, checks in p.drift.items()]
        timelines: list[Block] = []
        for project, spec, checks in watched:
            for stored in checks:
                yield drift.check_page(self.evidence, stored, self.content, newest=stored is checks[-1])
            timelines.append(Heading(f"{clip(project)} ({clip(spec)})" if len(watched) > 1 else "Probes"))
            timelines += timeline_blocks(checks, max(MOST_TIMELINES // len(watched), 1))
        if watched:
            lead = [drift_banner_of(p) for p in self.standing.projects if p.drift and len(watched) == 1]
            table = drift.check_table(self.standing.drift)
            yield from _index("Drift", "check", table, [*lead, *timelines, Heading("Checks")])


def _index(title: str, noun: str, table: Table, before: Sequence[Block] = ()) -> list[Page]:
    """The list of one kind of record, if there are any."""
    if not table.rows:
        return []
    path = f"{title.lower()}/index"
    results = Filter("Result", [(tag, tag.replace("-", " ")) for tag in sorted({row.tags for row in table.rows})])
    page = Page(path, title, [f"{counted(len(table.rows), noun)}, newest first"], list(before))
    return with_listings(page, listings(path, table, len(table.rows), _EVERY_RECORD, [results]))


Format = Literal["html", "markdown"]


def home_page(form: Format) -> str:
    return html_file("index") if form == "html" else markdown_file("index")


def site_files(pages: SitePages, form: Format) -> Iterator[tuple[str, bytes]]:
    evidence, standing, html = pages.evidence, pages.standing, HtmlWriter(pages.evidence.read)
    pictures = html.pictures
    if form == "html":
        yield from ((f"assets/{name}", asset(name).encode()) for name in ("site.css", "site.js"))
    for entry in standing.runs.values():
        yield f"{path_of(entry.stored, 'run')}.json", encode(run_document(entry)) + b"\n"
    for page in pages:
        if form == "html":
            texts = html.site_files(page, pages.name, pages.sections)
        else:
            markdown = MarkdownWriter(page.path)
            texts = {markdown_file(page.path): markdown.page(page, pages.sections)}
            pictures |= markdown.pictures
        yield from ((name, text.encode()) for name, text in texts.items())
    yield from ((f"images/{digest}.png", evidence.read(digest)) for digest in sorted(pictures))
    answers: dict[str, Answered] = {"": standing} | {project_folder(p, standing): p for p in standing.projects}
    for folder, answered in answers.items():
        yield f"{folder}badge.svg", html.badge(Badge(GRADE_TONES[answered.grade], answered.answer.lower())).encode()
    yield "status.json", pretty(standing.to_json()).encode()
