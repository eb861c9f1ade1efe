"""From a number to the cases that it counts, in real browsers."""

import pytest

from support.history import region, triage
from support.pages import publish, read_page, run_folder
from support.project import Project, cases
from support.waiting import wait_for

IDS = "Array.from(document.querySelectorAll('.listing tbody tr'), row => row.cells[0].firstChild.textContent)"
COUNTS = """Array.from(document.querySelectorAll('main a[href*="#"]'), link => [link.textContent, link.href])"""
CRASHED, CRASHED_BEFORE = {n for n in range(210) if n % 50 == 2}, {n for n in range(210) if n % 50 == 7}
WRONG, WRONG_BEFORE = set(range(0, 210, 2)) - CRASHED, set(range(0, 210, 7)) - CRASHED_BEFORE
BROKEN = WRONG - WRONG_BEFORE - CRASHED_BEFORE


@pytest.fixture(scope="module")
def worsened(tmp_path_factory):
    """The folder of the newest run, and the sites with and without content."""
    project = triage(Project(tmp_path_factory.mktemp("worsened")))
    project.cli("run", "--set", "system.config.every=7")
    folder = run_folder(project, "--set", "system.config.every=2")
    project.cli("compare", "latest", "latest~1")
    project.cli("report", "--html", "report.html", "--include-content")
    return folder, publish(project, "--include-content"), publish(project, out="plain")


@pytest.fixture
def page(each_browser):
    with each_browser.new_context() as context:
        yield context.new_page()


def shown(page, finding):
    """The ids in the list, once it says this."""
    wait_for(lambda: page.evaluate("document.querySelector('output')?.textContent ?? ''").startswith(finding), 20)
    return page.evaluate(IDS)


def counted_sets(page, path):
    """Follows each count on a page, and gives the numbers of the cases that the list then shows."""
    page.goto(path.as_uri())
    counts = {address: int(text.split()[0]) for text, address in page.evaluate(COUNTS) if text[0].isdigit()}
    found = []
    for address, count in counts.items():
        # The view before may have had the same count.
        page.evaluate("document.querySelector('output')?.replaceChildren()")
        page.goto(address)
        found.append({int(case[1:]) for case in shown(page, f"{count} of the ")})
        assert len(found[-1]) == count
    return found


def test_every_count_of_a_run_leads_to_exactly_its_cases(page, worsened):
    folder, site, _ = worsened
    found = counted_sets(page, site / folder / "index.html")
    expected = {
        "a rule's failures": WRONG,
        "its missing cases": CRASHED,
        "a scoped rule's failures": {n for n in WRONG if n >= 105},
        "a slice": {n for n in range(210) if region(n) == "south"} - CRASHED,
        "a slice's failures": {n for n in WRONG if region(n) == "south"},
        "a confusion cell": {n for n in WRONG if n % 3 == 1},
        "an error's type": {n for n in CRASHED if n < 100},
        "those broken since the run before": BROKEN,
    }
    assert [name for name, each in expected.items() if each not in found] == []


def test_without_content_only_public_counts_are_links_and_no_row_tells_its_slice(page, worsened):
    folder, _, plain = worsened
    found = counted_sets(page, plain / folder / "index.html")
    assert all(each in found for each in (WRONG, BROKEN, {n for n in CRASHED if n < 100}))
    text = read_page(plain / folder / "index.html").text
    assert "With --include-content, each count links" in text and "the cases that failed, in any scope" in text
    tags = " ".join(read_page(plain / folder / "cases.html").values("tr", "data-tags")).split()
    assert {tag.partition(".")[0] for tag in tags} == {"failed", "missing", "passed", "score", "since", "error"}


def test_a_comparison_lists_what_precision_lost_and_the_calls_that_crashed(page, worsened):
    found = counted_sets(page, next(worsened[2].glob("comparisons/*/index.html")))
    lost_alarms, false_alarms = ({n for n in BROKEN if n % 3 == label} for label in (0, 2))
    assert all(each in found for each in (BROKEN, CRASHED | CRASHED_BEFORE, lost_alarms | false_alarms))


def test_the_overview_and_a_single_file_lead_to_a_failing_rules_cases_in_one_click(page, worsened):
    for start in (worsened[2] / "index.html", worsened[2].parent / "report.html"):
        page.goto(start.as_uri())
        page.click(".rule a[href$='correct.observed.failed']")
        assert {int(case[1:]) for case in shown(page, "100 of the 210")} == WRONG
        assert 0 <= round(page.evaluate("document.querySelector('.listing').getBoundingClientRect().top")) < 500


def test_a_point_of_a_trend_leads_to_its_run(page, worsened):
    folder, site, _ = worsened
    page.goto((site / "index.html").as_uri())
    page.click(".plot a:has(.bad) rect")
    wait_for(lambda: page.url == (site / folder / "index.html").as_uri())


def test_the_address_holds_the_view_through_reload_and_back(page, project):
    folder = run_folder(project.setup(cases(1100, 20)))
    page.goto((publish(project) / folder / "cases.html").as_uri())
    page.select_option("[name=result]", "passed")
    shown(page, "1,100 of the 1,120")
    page.click("[rel=next]")
    second_page = "1,100 of the 1,120 listed match. Showing 501 to 1,000."
    assert shown(page, second_page)[0] == "c500"
    page.reload()
    assert shown(page, second_page)[0] == "c500" and page.url.endswith("#result=passed&page=2")
    page.select_option("[name=result]", "")
    page.click("[name=q]")
    page.keyboard.type("c11")
    # The failures c1100 to c1119 would otherwise come first.
    assert shown(page, "31 of the")[:2] == ["c11", "c1100"]
    page.go_back()
    page.go_back()
    assert shown(page, second_page)[0] == "c500"
    assert page.evaluate("Array.from(document.forms[0].elements, field => field.value)")[:2] == ["", "passed"]


def test_a_count_beyond_what_an_earlier_run_lists_is_still_the_lists_count(page, project):
    earlier = run_folder(project.setup(cases(300, 400)))
    project.cli("run")
    page.goto((publish(project) / earlier / "index.html").as_uri())
    page.goto(dict(page.evaluate(COUNTS))["300 passed"])
    assert len(shown(page, "300 match, of which 100 are listed.")) == 100
    assert "The last 200 are left out" in page.inner_text(".position")


def test_leaked_cases_that_an_interval_leaves_out_are_not_among_its_cases(page, project):
    suite, policy = cases(94, 6), {"leakage": "required", "max_leaked_share": 0.1}
    rules = [{"id": "rate", "metric": "correct", "min": 0.5}]
    rules.append({"id": "count", "metric": "correct", "kind": "observed_count", "max_failures": 0})
    project.setup(suite, rules=rules, policy=policy, leakage={"training": "t.jsonl"})
    project.write("t.jsonl", [case["input"] for case in suite[-2:]])
    folder = run_folder(project)
    found = counted_sets(page, publish(project) / folder / "index.html")
    assert set(range(94, 98)) in found and set(range(94, 100)) in found


def test_a_leakage_checks_counts_lead_to_its_cases(project, page):
    project.setup().write("a.jsonl", cases(3)), project.write("b.jsonl", cases(9)[7:])
    project.cli("leakage", "check", "--training", "a.jsonl", "b.jsonl", "--record")
    (path,) = publish(project).glob("leakage/*/index.html")
    assert counted_sets(page, path) == [{0, 1, 2}, {7, 8}]
