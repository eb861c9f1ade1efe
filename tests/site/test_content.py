"""Case content appears only when it is asked for, and then stays text."""

import base64
import io
import json
import random
import re

import pytest
from PIL import Image

from oloproof_runtime.engine.store import Store
from oloproof_schema.runs.record import Run
from support.pages import publish, read_page, run_folder
from support.project import cases

PRIVATE = ("in-private", "want-private", "out-private", "why-private", "meta-private")
TELLING = """
def predict(case):
    if case["n"] == 0:
        raise ValueError("why-private")
    return {"label": "out-private" if case["n"] == 1 else "want-private"}
"""
HOSTILE = "<script>alert(1)</script> a|b {{ x }} @team #12 [l](http://e.test) \x1b[31m \x00 `c` </td> $x$"
SHOWN = HOSTILE.replace("\x1b", "\\x1b").replace("\x00", "\\x00")


@pytest.fixture
def telling(project):
    parts = {"expected": {"label": "want-private"}, "metadata": {"note": "meta-private"}}
    suite = [{"id": f"c{n}", "input": {"n": n, "text": "in-private"}, **parts} for n in range(40)]
    project.setup(suite, TELLING).cli("run")
    return project


def private_words(project, folder):
    everything = b"".join(project.snapshot(folder).values()).decode(errors="replace")
    return {word for word in PRIVATE if word in everything}


@pytest.mark.parametrize("form", ["html", "markdown"])
def test_content_needs_the_flag_and_a_rebuild_without_it_removes_it(telling, form):
    publish(telling, "--format", form, "--include-content")
    assert private_words(telling, "site") == set(PRIVATE)
    publish(telling, "--format", form)
    assert not private_words(telling, "site")


@pytest.mark.parametrize("form", ["--html", "--markdown"])
def test_a_report_too_needs_the_flag(telling, form):
    assert telling.cli("report", "latest", form, "plain/report").code == 0
    assert telling.cli("report", "latest", form, "full/report", "--include-content").code == 0
    assert (private_words(telling, "plain"), private_words(telling, "full")) == (set(), set(PRIVATE))


def test_a_summary_never_holds_content(telling):
    summary = telling.cli("gate", "--summary", "markdown").out
    assert "ValueError" in summary and "private" not in summary


def test_a_copy_without_content_gives_the_same_site_and_says_why_the_flag_adds_nothing(telling):
    assert telling.cli("store", "merge", ".oloproof", "--store", "public", "--without-content").code == 0
    publish(telling, out="a/site"), publish(telling, "--store", "public", out="b/site")
    assert sorted(telling.snapshot("a").values()) == sorted(telling.snapshot("b").values())
    site = publish(telling, "--store", "public", "--include-content")
    assert "this copy of the store was made without them" in read_page(next(site.glob("runs/*/cases.html"))).text


@pytest.fixture
def hostile(project):
    suite = [
        *cases(40, metadata={"team": HOSTILE}),
        {"id": "../x", "input": {"say": HOSTILE}, "expected": {"label": "a"}},
    ]
    suite.append({"id": HOSTILE, "input": {HOSTILE: 1}, "expected": {"label": "a"}})
    rules = [{"id": "accurate", "metric": "correct", "min": 0.9, "description": HOSTILE}]
    system = {"name": HOSTILE}
    return project.setup(suite, rules=rules, system=system, project=f"../{HOSTILE}", slices=["metadata.team"])


@pytest.mark.parametrize("form", ["html", "markdown"])
def test_hostile_text_stays_text_and_nothing_is_written_outside(hostile, form):
    folder = run_folder(hostile)
    before = hostile.snapshot()
    site = publish(hostile, "--format", form, "--include-content", out="deep/site")
    assert {name: data for name, data in hostile.snapshot().items() if not name.startswith("deep/site/")} == before
    hostile.cli("report", f"--{form}", report := site / f"report.{'html' if form == 'html' else 'md'}")
    for path in [*site.rglob("*.html"), *site.rglob("*.md")]:
        source, page = path.read_text(), read_page(path)
        assert "<script>alert" not in source and not re.search("[\x00\x1b]", source), path
        assert all(len(row) > 1 for row in page.rows), path
        if form == "markdown":
            assert not re.search(r"@team|#12|\{\{", re.sub(r"(?<!\\)`[^`\n|<]*`", "", source)), path
    assert SHOWN in read_page(report).text
    rows = read_page(next((site / folder).glob("cases.*"))).rows
    assert (rows[1][0], rows[1][4], rows[2][0]) == ("../x", f"label: {SHOWN}", SHOWN)


def test_hostile_text_stays_text_in_a_summary(hostile):
    summary = hostile.cli("run", "--summary", "markdown").out
    page = read_page(hostile.write("summary.md", summary.encode()))
    assert SHOWN in page.text and ["correct", f"metadata.team={SHOWN}", "100.0%", "91.2% to 100.0%", "40"] in page.rows
    assert not re.search(r"@team|#12|\{\{|<script|[\x00\x1b]", summary)


def test_images_that_many_cases_share_are_written_once_and_only_on_request(project):
    for name in "ab":
        noise = Image.frombytes("RGB", (580, 580), random.Random(name).randbytes(580 * 580 * 3))
        noise.save(project.root / f"{name}.png")
    suite = [{"id": n, "input": {"image": f"{'ab'[n % 2]}.png"}, "expected": {"label": "original"}} for n in range(200)]
    app = "def predict(case):\n    return {'label': 'original' if case['image'] in ('a.png', 'b.png') else 'copy'}\n"
    transforms = [{"name": "dim", "field": "image", "perturb": {"kind": "brightness", "factor": 0.5}}]
    evaluators = [
        {"type": "exact_match", "criterion": "correct", "field": "label"},
        {"type": "metamorphic_relation", "relation": "same_label", "transform": "dim", "field": "label"},
    ]
    folder = run_folder(project.setup(suite, app, metamorphic={"transforms": transforms}, evaluators=evaluators))
    site = publish(project, "--include-content")
    pictures = [path.read_bytes() for path in site.rglob("*.png")]
    assert len(pictures) == len(set(pictures)) == 4 and all(Image.open(io.BytesIO(data)).size for data in pictures)
    assert len(read_page(site / folder / "cases.html").values("img", "src")) == 200
    assert len(read_page(site / folder / "robustness.html").values("img", "src")) > 4
    project.cli("report", "--html", "report.html", "--include-content")
    report = (project.root / "report.html").read_text()
    assert [report.count(base64.b64encode(data).decode()) for data in pictures] == [1] * 4
    assert not list(publish(project).rglob("*.png"))


def test_without_the_flag_no_content_object_is_even_read(telling):
    store = Store(telling.root / ".oloproof")
    run = store.records(Run)[0].record
    for digest in set(run.objects()) - set(run.public_objects()):
        store.object_path(digest).unlink()
    assert json.loads((publish(telling) / "status.json").read_text())["projects"][0]["runs"]
    assert telling.cli("report", "--html", "report.html").code == 0
