"""Whole sites in a browser, from disk and under a sub-path: the examples', and one with a long history."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urldefrag

import pytest
from playwright.sync_api import expect

from support.browser import DESKTOP, PAPER, PHONE, Visitor, hosted
from support.history import write_history
from support.pages import publish, read_page, run_folder
from support.project import Project, cases

MODEL_VALIDATION = """
oloproof init . --example model-validation
oloproof leakage check --training data/training.jsonl --record
oloproof run --set system.config.checkpoint=models/seed_2.npz
oloproof run
echo 'rules: [{id: no-worse, metric: correct, kind: non_inferiority, margin: 0.05}]' > compare.yaml
oloproof compare latest latest~1 --policy compare.yaml
oloproof seeds seeds.yaml --policy recipe.yaml --html single/seeds.html
oloproof run --config regressor/oloproof.yaml --store .oloproof
(cd image && python make_plates.py)
oloproof run --config image/oloproof.yaml --store .oloproof || test $? = 3
oloproof report --html single/report.html --include-content
"""
LLM_DRIFT = """
oloproof init . --example llm-drift
python stand_in.py start
trap 'python stand_in.py stop' EXIT
export LLM_API_URL=$(python stand_in.py url) LLM_MODEL=stand-in
oloproof drift baseline
oloproof drift check
python stand_in.py swap
oloproof drift check || test $? = 1
"""


@pytest.fixture(
    scope="module", params=[MODEL_VALIDATION, LLM_DRIFT, None], ids=["model-validation", "llm-drift", "history"]
)
def example(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("example"))
    if request.param is None:
        write_history(project)
    else:
        environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(["bash", "-ec", request.param], cwd=project.root, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
    publish(project, "--include-content")
    return project


def test_every_link_works_and_every_page_is_reached_and_under_a_megabyte(example):
    site = example.root / "site"
    seen, waiting = {site / "index.html"}, [site / "index.html"]
    while waiting:
        page = read_page(path := waiting.pop())
        for link in (*page.values("a", "href"), *page.values("img", "src")):
            target = (path.parent / (urldefrag(link).url or path.name)).resolve()
            if ":" not in link and target not in seen:
                assert target.is_relative_to(site) and target.is_file(), (path, link)
                seen.add(target)
                waiting += [target] * (target.suffix == ".html")
    assert seen >= set(site.rglob("*.html"))
    assert max(path.stat().st_size for path in site.rglob("*")) < 1_000_000


def each_kind(example):
    """The largest page of each kind, which has the most on it."""
    paths = sorted(example.root.glob("si*/**/*.html"), key=lambda path: path.stat().st_size)
    names = [str(path.relative_to(example.root)) for path in paths]
    kinds = {re.sub(r"[0-9a-f]{12}|-\d+", "", name): name for name in names}
    assert len(kinds) >= 3
    return kinds.values()


@pytest.mark.parametrize(("viewport", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")], ids=["desktop", "phone"])
def test_every_kind_of_page_is_accessible_and_fits(browser, example, viewport, scheme):
    with Visitor(browser, f"{example.root.as_uri()}/", viewport, color_scheme=scheme) as visitor:
        for name in each_kind(example):
            page = visitor.open(name)
            assert page.evaluate("getComputedStyle(document.body).margin") == "0px", name
            assert not visitor.overflows() and visitor.cut_off("table:not(:has(th.mark)) td") == [], name
            assert visitor.violations() == [], name
        assert visitor.problems == []


def test_pages_load_under_a_sub_path_and_printing_cuts_off_no_column(browser, example):
    with hosted(example.root) as address, Visitor(browser, address, PAPER) as visitor:
        visitor.page.emulate_media(media="print")
        for name in each_kind(example):
            visitor.open(name)
            assert visitor.cut_off("th, td, .graph") == [], name
        assert visitor.problems == []


def test_every_link_and_image_of_the_markdown_site_exists(example):
    site = publish(example, "--format", "markdown", "--include-content", out="markdown")
    linked = set()
    for path in site.rglob("*.md"):
        page = read_page(path)
        linked |= {(path.parent / name).resolve() for name in (*page.values("a", "href"), *page.values("img", "src"))}
    assert all(path.is_file() for path in linked)
    assert linked == {*site.rglob("*.md"), *site.rglob("*.png"), *site.rglob("run.json")}


@pytest.fixture
def paged(project):
    evaluators = [
        {"type": "exact_match", "criterion": "correct", "field": "label"},
        {"type": "regex", "criterion": "not_c", "field": "label", "pattern": "c", "pass_if": "no_match"},
    ]
    suite = cases(1100, 20)
    suite[-1]["input"]["say"] = "c"
    suite[1000]["input"]["note"] = "A Needle <img src=x onerror=alert(1)> </script>"
    folder = run_folder(project.setup(suite, evaluators=evaluators))
    return publish(project, "--include-content"), f"{folder}/cases.html"


def test_search_and_filters_reach_every_page_by_keyboard(browser, paged):
    site, name = paged
    with hosted(site) as address:
        for base in (f"{site.as_uri()}/", address):
            with Visitor(browser, base) as visitor:
                page = visitor.open(name)
                ids, own = page.locator("tbody td:first-child"), page.locator("tbody tr").count()
                while not page.evaluate("document.activeElement.type == 'search'"):
                    page.keyboard.press("Tab")
                page.keyboard.type("needle img")
                expect(ids).to_have_text(["c1000"])
                expect(page.locator("output")).to_have_text("1 of the 1,120 listed matches.")
                page.get_by_label("Search").fill("")
                expect(ids).to_have_count(own)
                page.get_by_role("combobox", name="Result").select_option("Failed")
                expect(ids).to_have_count(20)
                page.get_by_role("combobox", name="Score").select_option("not_c: failed")
                expect(ids).to_have_text(["c1119"])
                assert visitor.problems == []


def test_without_scripts_the_cases_are_there_and_the_filters_are_not(browser, paged):
    site, name = paged
    with Visitor(browser, f"{site.as_uri()}/", java_script_enabled=False) as visitor:
        page = visitor.open(name)
        assert page.locator("tbody td").first.inner_text() == "c1100" and page.locator("form").is_hidden()
        page.get_by_role("link", name="Next page").click()
        assert page.url.endswith("cases-2.html")


def test_a_report_filters_with_no_other_file(browser, project):
    project.setup(cases(45, 5)).cli("run")
    project.cli("report", "--html", "report.html")
    with Visitor(browser, (project.root / "report.html").as_uri()) as visitor:
        page = visitor.open("")
        page.get_by_role("combobox", name="Result").select_option("Failed")
        expect(page.locator(".listing tbody tr")).to_have_count(5)
        assert visitor.problems == []
