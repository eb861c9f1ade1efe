"""Reports that are one file, which opens offline."""

from collections.abc import Callable

from oloproof_reports.view import seeds
from oloproof_reports.view.blocks import Block, Heading, Page
from oloproof_reports.view.case_list import case_blocks
from oloproof_reports.view.catalogue import Catalogue, RunEntry
from oloproof_reports.view.provenance import provenance_blocks, read_plan
from oloproof_reports.view.robustness import robustness_blocks
from oloproof_reports.view.run import run_subtitle, run_title, summary_blocks
from oloproof_reports.view.tables import SINGLE_FILE, Room
from oloproof_reports.view.words import clip, section
from oloproof_schema.evidence.record import Evidence, Stored
from oloproof_schema.evidence.seeds import Recipe

_WHOLE_GRID = Room(rows=100_000, page_rows=100_000, page_bytes=10**9)


def run_html(evidence: Evidence, run_id: str, content: bool = False) -> str:
    entry = Catalogue(evidence).runs[run_id]
    return _html(_run_page(evidence, entry, content), clip(entry.run.project), evidence.read)


def run_markdown(evidence: Evidence, run_id: str, content: bool = False) -> str:
    from oloproof_reports.render.markdown import MarkdownWriter

    return MarkdownWriter().page(_run_page(evidence, Catalogue(evidence).runs[run_id], content))


def recipe_page(evidence: Evidence, stored: Stored[Recipe]) -> str:
    """HTML, with every case under every checkpoint."""
    recipe = stored.record
    blocks = [*seeds.recipe_blocks(stored), *seeds.case_grid(evidence, stored, _WHOLE_GRID)]
    page = Page("index", seeds.recipe_title(recipe), seeds.recipe_subtitle(recipe), blocks)
    return _html(page, clip(recipe.recipe), evidence.read)


def _html(page: Page, name: str, read: Callable[[str], bytes]) -> str:
    from oloproof_reports.render.html import HtmlWriter

    return HtmlWriter(read).single_file(page, name)


def _run_page(evidence: Evidence, entry: RunEntry, content: bool) -> Page:
    plan = read_plan(evidence, entry.run)
    lead, listings = case_blocks(evidence, entry, SINGLE_FILE, content)
    blocks = [
        *summary_blocks(evidence, entry),
        *section("Robustness", _beneath(robustness_blocks(evidence, entry, plan, content, most_pairs=6))),
        *section("Provenance", _beneath(provenance_blocks(entry, plan, linked=False))),
        *section("Cases", [*lead, *listings]),
    ]
    return Page("index", run_title(entry), run_subtitle(entry), blocks)


def _beneath(blocks: list[Block]) -> list[Block]:
    """A page of the site as a section of the file."""
    return [Heading(block.text, 3, block.badge) if isinstance(block, Heading) else block for block in blocks]
