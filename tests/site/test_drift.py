"""What the pages of drift checks say."""

from oloproof_runtime.engine.store import Store
from oloproof_schema.drift.record import DriftCheck
from support.browser import Visitor
from support.history import drift_checks, saying
from support.pages import publish


def test_each_probe_has_its_own_since_and_each_outcome_its_own_mark(browser, project):
    drift_checks(project)
    checks = [f"../drift/{each.id[:12]}/index.html" for each in Store(project.root / ".oloproof").records(DriftCheck)]
    with Visitor(browser, f"{publish(project).as_uri()}/") as visitor:
        page = visitor.open("drift/index.html")
        captions = [
            (each.inner_text(), each.locator("a").get_attribute("href")) for each in page.locator("figcaption").all()
        ]
        assert "broken since" in captions[0][0] and captions[0][1] == checks[56]
        assert "drifted since" in captions[1][0] and captions[1][1] == checks[45]
        shapes = [each.get_attribute("d") for each in page.locator(".key .point").all()]
        assert len(shapes) == len(set(shapes)) == 4
        page.locator(".plot .point.broken").first.click(force=True)
        page.wait_for_url(visitor.base + checks[56].removeprefix("../"))
        assert "broke a constraint" in page.inner_text(".banner") and visitor.problems == []


def test_a_change_at_the_end_of_a_long_answer_shows(project, serve):
    start = " ".join(f"word{n}" for n in range(1500))
    server = serve(saying(lambda prompt: f"{start} approved"))
    probe = {"id": "p", "prompt": "hi", "required_substrings": ["approved"]}
    project.write("drift.yaml", {"endpoint": {"base_url": server.url, "model": "m"}, "probes": [probe]})
    assert project.cli("drift", "baseline").code == 0
    server.answer = saying(lambda prompt: f"{start} denied")
    assert "[-approved-]{+denied+}" in project.cli("drift", "check").out
    source = next(publish(project, "--include-content").glob("drift/*/index.html")).read_text()
    assert "<del>approved</del>" in source and "<ins>denied</ins>" in source and "word750" not in source
