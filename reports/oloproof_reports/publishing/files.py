"""A store as the files of a site. The same store gives the same bytes."""

from collections.abc import Iterator
from typing import Any, Literal

from oloproof_reports.publishing.pages import SitePages
from oloproof_reports.render.html import HtmlWriter, asset, html_file
from oloproof_reports.render.markdown import MarkdownWriter, markdown_file
from oloproof_reports.view.blocks import Badge, Banner
from oloproof_reports.view.catalogue import Catalogue, Project
from oloproof_reports.view.provenance import run_document
from oloproof_reports.view.words import path_of
from oloproof_schema.canonical import encode, pretty
from oloproof_schema.evidence.record import Evidence

Format = Literal["html", "markdown"]


def home_page(form: Format) -> str:
    return html_file("index") if form == "html" else markdown_file("index")


def site_files(evidence: Evidence, catalogue: Catalogue, form: Format, content: bool) -> Iterator[tuple[str, bytes]]:
    pages, html = SitePages(evidence, catalogue, content), HtmlWriter(evidence.read)
    pictures = html.pictures
    if form == "html":
        yield from ((f"assets/{name}", asset(name).encode()) for name in ("site.css", "site.js"))
    for entry in catalogue.runs.values():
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
    badges = {"": pages.answer()} | {pages.folder_of(project): answer for project, answer in pages.answers}
    for folder, answer in badges.items():
        yield f"{folder}badge.svg", html.badge(Badge(answer.tone, answer.title.lower())).encode()
    status = {**_answer(pages.answer()), "projects": [_project(*answered) for answered in pages.answers]}
    yield "status.json", pretty(status).encode()


def _answer(banner: Banner) -> dict[str, Any]:
    return {"answer": banner.title, "ok": banner.tone == "good"}


def _project(project: Project, answer: Banner) -> dict[str, Any]:
    runs = [
        {
            "run_id": entry.stored.id,
            "created_at": entry.run.created_at,
            "release_action": entry.verdict.release_action,
            "json": f"{path_of(entry.stored, 'run')}.json",
        }
        for entry in reversed(project.runs)
    ]
    recipes = {stored.record.recipe: stored.record.decision.plain() for stored in project.recipes}
    drift = [s.record.model_dump(mode="json", include={"created_at", "outcome", "p_value"}) for s in project.drift]
    return {"project": project.name, **_answer(answer), "runs": runs, "recipes": recipes, "drift": drift[::-1]}
