"""This module gives every page of a site, and its files. The same store gives the same bytes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from oloproof_reports.comparison import page as comparison
from oloproof_reports.drift import page as drift
from oloproof_reports.leakage import page as leakage
from oloproof_reports.metamorphic.page import robustness_blocks
from oloproof_reports.recipes import page as seeds
from oloproof_reports.render.html import HtmlWriter, asset, html_file
from oloproof_reports.render.markdown import MarkdownWriter, markdown_file
from oloproof_reports.runs import history
from oloproof_reports.runs.case_list import case_blocks
from oloproof_reports.runs.page import run_blocks, run_subtitle, run_title
from oloproof_reports.runs.provenance import provenance_blocks, run_document
from oloproof_reports.sentences import when
from oloproof_reports.standing.page import (
    drift_banner_of,
    project_blocks,
    project_folder,
    project_subtitle,
    standing_summary,
)
from oloproof_reports.view.blocks import Badge, Block, Filter, Heading, Listing, Page, Table
from oloproof_reports.view.pieces import clip, short
from oloproof_reports.view.records import GRADE_TONES, path_of
from oloproof_reports.view.tables import EARLIER, NEWEST, Room, listings, with_listings
from oloproof_schema.canonical import encode, pretty
from oloproof_schema.comparison.record import SinceBefore
from oloproof_schema.errors import counted
from oloproof_schema.record import Evidence
from oloproof_schema.runs.plan import read_plan
from oloproof_schema.standing.result import Answered, RunEntry, Standing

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

    def __iter__(self) -> Iterator[Page]:
        newest = {runs[-1].stored.id for project in self.standing.projects for runs in project.runs.values()}
        for run_id, entry in self.standing.runs.items():
            yield from self._run_pages(entry, run_id in newest)
        if self.own_runs:
            yield from _index("Runs", "run", history.run_table(self.own_runs))
        yield from self._comparison_pages()
        yield from self._recipe_pages()
        yield from self._drift_pages()
        yield from self._leakage_pages()
        yield from self._overviews()

    def _overviews(self) -> Iterator[Page]:
        for project in self.standing.projects:
            path = f"{project_folder(project, self.standing)}index"
            yield Page(path, clip(project.name) or "Overview", project_subtitle(project), project_blocks(project))
        if len(self.standing.projects) > 1:
            summary = standing_summary(self.standing)
            yield Page("index", summary.title, [], [summary.banner, *summary.blocks])

    def _run_pages(self, entry: RunEntry, newest: bool) -> Iterator[Page]:
        plan = read_plan(self.evidence, entry.run.plan)
        cases, parts = case_blocks(self.evidence, entry, NEWEST if newest else EARLIER, self.content)
        contents = {
            ("Summary", "index"): run_blocks(entry, self.since(entry)),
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
        records = self.standing.comparisons
        for stored in records:
            parts = comparison.moved_cases(self.evidence, stored, NEWEST if stored is records[-1] else EARLIER)
            subtitle = [comparison.comparison_sides(stored.record), when(stored.record.created_at)]
            blocks = [*comparison.comparison_blocks(stored), *_heading_of(parts)]
            yield from with_listings(Page(path_of(stored), f"Comparison {short(stored.id)}", subtitle, blocks), parts)
        if records:
            yield from _index("Comparisons", "comparison", comparison.comparison_table(records))

    def _recipe_pages(self) -> Iterator[Page]:
        records = self.standing.recipes
        newest = {stored.record.recipe: stored for stored in records}
        for stored in records:
            recipe = stored.record
            page = Page(
                path_of(stored), seeds.recipe_title(recipe), seeds.recipe_subtitle(recipe), seeds.recipe_blocks(stored)
            )
            room = NEWEST if stored is newest[recipe.recipe] else EARLIER
            yield from with_listings(page, seeds.case_grid(self.evidence, stored, room))
        if records:
            yield from _index("Seeds", "result", seeds.recipe_table(records))

    def _drift_pages(self) -> Iterator[Page]:
        watched = [(p.name, spec, checks) for p in self.standing.projects for spec, checks in p.drift.items()]
        timelines: list[Block] = []
        for project, spec, checks in watched:
            for stored in checks:
                blocks = drift.check_blocks(self.evidence, stored, self.content, newest=stored is checks[-1])
                title = f"Drift check {short(stored.id)}"
                yield Page(path_of(stored), title, drift.drift_subtitle(stored.record), blocks)
            timelines.append(Heading(f"{clip(project)} ({clip(spec)})" if len(watched) > 1 else "Probes"))
            timelines += drift.timeline_blocks(checks, max(drift.MOST_TIMELINES // len(watched), 1))
        if watched:
            lead = [drift_banner_of(p) for p in self.standing.projects if p.drift and len(watched) == 1]
            table = drift.check_table(self.standing.drift)
            yield from _index("Drift", "check", table, [*lead, *timelines, Heading("Checks")])

    def _leakage_pages(self) -> Iterator[Page]:
        records = self.standing.leakage
        for stored in records:
            parts = leakage.leaked_cases(stored, NEWEST if stored is records[-1] else EARLIER)
            subtitle = [counted(stored.record.cases, "case"), when(stored.record.created_at)]
            blocks = [*leakage.check_blocks(stored), *_heading_of(parts)]
            yield from with_listings(
                Page(path_of(stored), f"Leakage check {short(stored.id)}", subtitle, blocks), parts
            )
        if records:
            yield from _index("Leakage", "check", leakage.leakage_table(records))


def _heading_of(parts: Sequence[Listing]) -> list[Block]:
    return [Heading(part.table.title) for part in parts[:1]]


def _index(title: str, noun: str, table: Table, before: Sequence[Block] = ()) -> list[Page]:
    """The list of one kind of record."""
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
