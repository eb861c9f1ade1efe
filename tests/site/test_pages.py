"""What the pages of a run say."""

import hashlib
import json
import re
from itertools import pairwise

import pytest

from support.pages import publish, read_page, run_folder
from support.perturbing import POLITE, label, relate
from support.project import ECHO, cases

RAISING = "def predict(case):\n    assert case['n'] < 90\n    return {'label': case['say']}\n"
RULE = {"id": "accurate", "metric": "correct", "min": 0.85}


@pytest.mark.parametrize(("form", "name"), [("html", "index.html"), ("markdown", "README.md")])
def test_a_run_shows_its_three_counts_its_errors_and_its_limits(project, form, name):
    folder = run_folder(project.setup(cases(80, 20), RAISING, rules=[RULE]))
    page = read_page(publish(project, "--format", form) / folder / name)
    assert "Release blocked" in page.text and "correct is 88.9% (95% interval 70.8% to 95.1%)" in page.text
    assert ["correct exact match", "88.9%", "70.8% to 95.1%", "90", "10", "0"] in page.rows
    assert ["the system raised an error", "AssertionError", "10", "c90, c91, c92 and 7 more"] in page.rows
    assert "No leakage check is recorded" in page.text and "Up to 10 per metric are missing" in page.text


def test_the_gauge_draws_the_interval_and_the_threshold_on_one_scale(project):
    decision = project.setup(cases(80, 20), rules=[RULE]).cli("run", "--json").decision
    source = next(publish(project).glob("runs/*/index.html")).read_text()
    (x0, v0), *_, (x1, v1) = re.findall(r'<text x="([\d.]+)%" y="72"[^>]*>([\d.]+)%', source)

    def value(pattern):
        x = float(re.search(pattern + r'="([\d.]+)%', source)[1])
        return (float(v0) + (x - float(x0)) / (float(x1) - float(x0)) * (float(v1) - float(v0))) / 100

    drawn = [value(p) for p in ('"interval" x1', '"interval" x1="[^"]*" x2', '"estimate" cx', '"threshold" x1')]
    assert drawn == pytest.approx([*decision["interval"].values(), 0.8, 0.85], abs=1e-4)


def test_slices_come_worst_first_and_the_confusion_matrix_counts(project):
    kinds = [("north", "a", "a", 40), ("south", "a", "a", 20), ("south", "a", "b", 15), ("east", "b", "b", 30)]
    kinds += [("east", "b", "z", 3), ("tiny", "b", "b", 2)]
    suite = [
        {"input": {"say": say}, "expected": {"label": label}, "metadata": {"region": region}}
        for region, label, say, count in kinds
        for _ in range(count)
    ]
    folder = run_folder(project.setup(suite, slices=["metadata.region"]))
    page = read_page(publish(project) / folder / "index.html")
    slices = [row[0].partition("=")[2] for row in page.rows if row[0].startswith("metadata.")]
    assert slices == ["south", "east", "north"] and "Not measured: 1 slice" in page.text
    assert ["a", "60", "15", "0"] in page.rows and ["b", "0", "32", "3"] in page.rows


def test_a_run_says_what_changed_since_the_one_before(project):
    run_folder(project.setup(cases(95, 5), rules=[RULE]))
    worse = "def predict(case):\n    return {'label': 'b' if case['n'] < 40 else 'a'}\n"
    folder = run_folder(project.setup(cases(95, 5), worse, rules=[RULE | {"min": 0.75}]))
    page = read_page(publish(project) / folder / "index.html")
    assert "The system changed: app.py" in page.text and "The suite changed" not in page.text
    assert "needed correct at least 85%, and now needs correct at least 75%" in page.text
    assert "accurate went from PASS to FAIL" in page.text
    assert ["correct", "95.0%", "60.0%", "-35.0 points", "5", "40"] in page.rows


def test_the_cases_broken_since_the_run_before_are_named_and_none_is_invented(project):
    def changes(suite, app=ECHO, **config):
        folder = run_folder(project.setup(suite, app, **config))
        return read_page(publish(project) / folder / "index.html").text

    changes(cases(45, 5))
    worse = "def predict(case):\n    return {'label': 'b' if case['n'] in (3, 4) else case['say']}\n"
    assert "correct, 2 broken: c3, c4." in changes(cases(45, 5), worse)
    assert "broken" not in changes(cases(45, 5)[::-1], worse)
    edited = [{"type": "regex", "criterion": "correct", "field": "label", "pattern": "b"}]
    assert "broken" not in changes(cases(45, 5)[::-1], worse, evaluators=edited)


def test_robustness_names_the_rule_and_shows_the_pairs_of_its_size(project):
    suite = [{"id": f"c{n}", "input": {"x": n / 10}} for n in range(60)]
    app = "def predict(case):\n    return {'label': case['x'] > 3}\n"
    rules = [{"id": "steady", "metric": "flips_under_t_at_3", "max": 0.05}]
    noise = {"kind": "numeric_noise", "scale": 1}
    relate(project, suite, noise, "x", app, {"asserted_by": "a test", "sizes": [1, 3]}, rules=rules)
    result = project.cli("run", "--json").json
    page = read_page(next(publish(project, "--include-content").glob("runs/*/robustness.html")))
    assert result["metrics"]["flips_under_t_at_1"]["failures"] and "flipped at size 1" not in page.text
    assert f"{result['decisions'][0]['failures']} pairs flipped at size 3" in page.text
    assert [row[1] for row in page.rows[1:]] == ["none", "FAIL steady"]


def test_a_late_change_in_a_long_answer_shows_and_trust_is_not_a_pass(project):
    suite = [{"id": f"c{n}", "input": {"text": f"ticket {n}"}} for n in range(40)]
    app = "def predict(case):\n    return {'label': 'word ' * 2000 + ('no' if 'Please' in case['text'] else 'yes')}\n"
    relate(project, suite, POLITE, "text", app).cli("run")
    label(project)
    assert project.cli("gate").code == 1
    source = next(publish(project, "--include-content").glob("runs/*/robustness.html")).read_text()
    assert "<del>yes</del>" in source and "<ins>no</ins>" in source and "equal characters" in source
    assert "VERIFIED" in source and "badge good" not in source


def test_a_chat_reads_as_turns_up_to_its_last(project):
    turns = [{"role": ("user", "assistant")[n % 2], "content": f"line {n}"} for n in range(30)]
    turns.append({"role": "user", "content": [{"type": "text", "text": "the question"}]})
    folder = run_folder(project.setup([{"input": {"messages": turns}, "expected": {"label": "a"}}]))
    given = read_page(publish(project, "--include-content") / folder / "cases.html").rows[1][2]
    assert given.startswith("1 user: line 0 2 assistant: line 1 22 assistant") and "31 user: the question" in given


def test_provenance_says_which_digests_are_of_a_files_bytes(project):
    folder = run_folder(project.setup())
    rows = [row for row in read_page(publish(project) / folder / "provenance.html").rows[1:] if len(row) == 4][1:]
    assert {row[2] for row in rows} == {"bytes", "meaning"}
    for name, _, of, digest in rows:
        assert (hashlib.sha256((project.root / name).read_bytes()).hexdigest() == digest) == (of == "bytes"), name


def test_cases_are_paged_with_failures_first_and_none_lost(project):
    folder = run_folder(project.setup(cases(1100, 100), RAISING.replace("< 90", "!= 7")))
    site = publish(project)
    pages = [read_page(site / folder / name) for name in ("cases.html", "cases-2.html", "cases-3.html")]
    rows = [row for page in pages for row in page.rows[1:]]
    assert [row[1] for row in rows] == ["Failed"] * 100 + ["Missing"] + ["Passed"] * 1099
    assert rows[0][0] == "c1100" and len({row[0] for row in rows}) == 1200


def test_a_means_cases_come_worst_first(project):
    suite = [{"input": {"say": n * 7 % 40}, "expected": {"label": 0}} for n in range(40)]
    evaluator = {"type": "predictive_absolute_error", "criterion": "error", "target_range": [0, 50]}
    folder = run_folder(
        project.setup(suite, evaluators=[evaluator], rules=[{"id": "near", "metric": "error", "max": 9}])
    )
    errors = [float(row[2].split()[-1]) for row in read_page(publish(project) / folder / "cases.html").rows[1:]]
    assert len(errors) == 40 and all(a > b for a, b in pairwise(errors))


def test_an_earlier_run_lists_fewer_cases_and_says_so_with_exact_totals(project):
    earlier = run_folder(project.setup(cases(300, 400)))
    project.cli("run")
    text = read_page(publish(project) / earlier / "cases.html").text
    assert "400 failed 300 passed" in text and "Showing 1 to 500 of 700. The last 200 are left out." in text


@pytest.mark.parametrize("form", ["html", "markdown"])
def test_no_file_passes_a_megabyte_however_its_text_swells_when_escaped(project, form):
    swelling = {f"k{n}": "$\"'&\x7f" * 200 for n in range(15)}
    suite = [{"input": swelling, "expected": {"label": "a", **swelling}, "metadata": swelling} for _ in range(30)]
    evaluators = [{"type": "exact_match", "criterion": f"m{n}", "field": "label"} for n in range(150)]
    rules = [{"id": f"r{n}", "metric": f"m{n}", "min": 0.8, "description": "$&" * 500} for n in range(150)]
    project.setup(suite, "def predict(case):\n    return case\n", evaluators=evaluators, rules=rules).cli("run")
    publish(project, "--format", form, "--include-content")
    project.cli("report", f"--{form}", "site/report", "--include-content")
    sizes = {name: len(data) for name, data in project.snapshot("site").items()}
    assert max(sizes.values()) < 1_000_000 < sum(sizes.values()), sizes


def test_the_json_has_the_gates_numbers_and_the_page_has_their_digests(project):
    result = project.setup(cases(90, 5), RAISING).cli("run", "--json").json
    folder = publish(project) / f"runs/{result['run_id'][:12]}"
    document = json.loads((folder / "run.json").read_text())
    assert all(document[key] == result[key] for key in ("run_id", "release_action", "exit_code", "decisions"))
    assert document["usage"] == result["usage"] and document["errors"] == result["errors"] != []
    text, (scores,) = read_page(folder / "provenance.html").text, document["scores"]["correct"]
    assert all(digest in text for digest in (result["run_id"], document["plan_digest"], scores))
    assert (project.root / ".oloproof/objects" / scores[:2] / scores).exists()


DESCRIPTION = """# Title

**Bold** and `code`, for @team: [docs](https://example.org/a_(b)) [bad](javascript:alert(1)).

- <img src=x onerror=alert(1)>
- ![plot](https://example.org/plot.png)

| a | b |
|---|---|
| 1 | 2 |
"""


@pytest.mark.parametrize(("form", "name"), [("html", "index.html"), ("markdown", "README.md")])
def test_a_description_is_markdown_without_html_or_images(project, form, name):
    project.setup(description=DESCRIPTION).cli("run")
    page = read_page(publish(project, "--format", form) / name)
    assert "Title Bold and code, for @team: docs" in page.text and "<img src=x onerror=alert(1)>" in page.text
    links = [link for link in page.values("a", "href") if ":" in link]
    assert len(links) == 2 and all(link.startswith("https://example.org/") for link in links)
    assert [tag for tag, _ in page.elements if tag in ("img", "h1")] == ["h1"] and ["1", "2"] in page.rows


def test_a_report_needs_a_file_and_a_run(project):
    assert "no finished run" in project.setup().cli("report", "--html", "report.html").err
    project.cli("run")
    assert project.cli("report").code == project.cli("report", "latest~1", "--html", "report.html").code == 2
    assert not (project.root / "report.html").exists()
