"""This module writes reports that are one file, which opens offline."""

from oloproof_reports.metamorphic.page import robustness_blocks
from oloproof_reports.recipes.page import recipe_pages
from oloproof_reports.runs.case_list import case_list
from oloproof_reports.runs.page import run_blocks, run_subtitle, run_title
from oloproof_reports.runs.provenance import provenance_blocks
from oloproof_reports.view.blocks import Block, Heading, Page, Summary
from oloproof_reports.view.pieces import clip, section
from oloproof_reports.view.tables import SINGLE_FILE, Room
from oloproof_schema.comparison.record import SinceBefore
from oloproof_schema.leakage.record import LeakageCheck
from oloproof_schema.recipes.record import Recipe
from oloproof_schema.record import Evidence, Stored
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.runs.plan import read_plan

_WHOLE_GRID = Room(rows=100_000, page_rows=100_000, page_bytes=10**9)


def recipe_page(evidence: Evidence, stored: Stored[Recipe]) -> str:
    """HTML, with every case under every checkpoint."""
    (page,) = recipe_pages(evidence, stored, _WHOLE_GRID)
    return page_html(page, evidence, stored.record.recipe)


def page_html(page: Page, evidence: Evidence, site: str) -> str:
    from oloproof_reports.render.html import HtmlWriter

    return HtmlWriter(evidence.read).single_file(page, clip(site))


def page_markdown(page: Page) -> str:
    from oloproof_reports.render.markdown import MarkdownWriter

    return MarkdownWriter().page(page)


def whole_run_page(evidence: Evidence, entry: RunEntry, since: SinceBefore | None, content: bool) -> Page:
    plan = read_plan(evidence, entry.run.plan)
    cases = case_list(evidence, entry, since, evidence.records(LeakageCheck), SINGLE_FILE, content)
    blocks = [
        *run_blocks(evidence, entry, since, cases, compared={}),
        *section("Robustness", _beneath(robustness_blocks(evidence, entry, plan, content, 6, cases.selections))),
        *section("Provenance", _beneath(provenance_blocks(entry, plan, evidence, content, linked=False))),
        *section("Cases", [*cases.lead, *cases.parts]),
    ]
    return Page("index", run_title(entry), run_subtitle(entry), blocks)


def _beneath(blocks: list[Block]) -> list[Block]:
    """A page of the site as a section of the file."""
    return [Heading(block.text, 3, block.badge) if isinstance(block, Heading) else block for block in blocks]


def notebook_html(summary: Summary) -> str:
    """A pull request's block, which needs no styles of its own."""
    from markdown_it import MarkdownIt

    from oloproof_reports.render.markdown import summary_markdown

    return str(MarkdownIt("commonmark").enable("table").render(summary_markdown(summary)))
